import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mrmotion.scans import Scan
from mrmotion.scans.geometry import coarsen, crop, orient_like, resample, to_ras


@st.composite
def scans(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    affine = np.eye(4)
    affine[:3, :3] = (
        Rotation.random(random_state=rng).as_matrix() * rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3)
    )
    affine[:3, 3] = rng.normal(0, 50, 3)
    return Scan(rng.random(rng.integers(4, 9, 3), np.float32), affine)


def brightest_place(scan):
    return scan.affine @ [*np.unravel_index(scan.voxels.argmax(), scan.shape), 1]


@given(scans())
def test_to_ras_moves_no_voxel_and_orient_like_undoes_it(scan):
    ras = to_ras(scan)
    assert (np.diag(ras.affine) > 0).all()
    np.testing.assert_allclose(brightest_place(ras), brightest_place(scan), atol=1e-9)
    back = orient_like(ras, scan)
    assert np.array_equal(back.voxels, scan.voxels)
    assert np.array_equal(back.affine, scan.affine)


@given(scans(), st.floats(0.41, 1.7), st.sampled_from([0, 1]))
def test_resampling_along_the_axes_agrees_with_scipy(scan, step, order):
    mapping = np.diag([step, 0.93, -1.07, 1])
    mapping[:3, 3] = [-0.7123, 0.2123, 6.3123]
    expected = ndimage.affine_transform(
        scan.voxels, mapping, output_shape=(7, 8, 9), order=order, mode="grid-constant"
    )
    np.testing.assert_allclose(
        resample(scan, (7, 8, 9), scan.affine @ mapping, order=order).voxels, expected, atol=1e-5
    )


@given(scans())
def test_a_crop_stays_in_place(scan):
    part = crop(scan, np.s_[1:3, 2:, :-1])
    np.testing.assert_allclose(resample(scan, part.shape, part.affine).voxels, part.voxels, atol=1e-5)


@given(scans())
def test_coarsening_keeps_a_ramp_in_place(scan):
    def ramp(shape, affine):
        return np.moveaxis(np.indices(shape), 0, -1) @ affine[0, :3] + affine[0, 3]

    coarse = coarsen(Scan(ramp((60, 60, 60), scan.affine), scan.affine), 4)
    inner = np.s_[2:-2, 2:-2, 2:-2]
    np.testing.assert_allclose(coarse.spacing, 4)
    np.testing.assert_allclose(coarse.voxels[inner], ramp(coarse.shape, coarse.affine)[inner], atol=0.03)
