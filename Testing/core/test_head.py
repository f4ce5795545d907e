"""The brain mask and the gate. The bundled head was not used to fit the mask."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from altered_heads import JUDGED, REFUSED, dice, level, noise, places
from mrmotion import MRMotionError, Scan, brain_mask, load_scan, samples
from mrmotion.scans import survey
from mrmotion.scans.contrast import _squared_distance
from mrmotion.scans.geometry import coarsen, orient_like, to_ras
from mrmotion.scans.head import examine
from mrmotion.training import brain_survey
from mrmotion.training.brain_survey_data import anatomy_of


@pytest.fixture(scope="module")
def mask(small_head):
    return brain_mask(small_head)


@pytest.mark.parametrize("name", sorted(JUDGED))
def test_altered_heads_are_judged_with_the_same_mask(small_head, mask, name):
    altered, expected = JUDGED[name](small_head, mask)
    assert dice(examine(altered).mask, expected) > 0.92


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_other_contrasts_and_parts_of_brains_are_refused_unless_forced(small_head, mask, name):
    if name == "flair":  # at 2 mm the sulci are already as bright as cortex, and would be painted over
        native = to_ras(load_scan(samples.STILL))
        altered = coarsen(REFUSED[name](native, brain_mask(native))[0], 2)
    else:
        altered, _ = REFUSED[name](small_head, mask)
    with pytest.raises(MRMotionError, match={"t2": "T2", "flair": "FLAIR"}.get(name, "missing")):
        examine(altered)
    assert examine(altered, force=True).mask.any()


def test_a_brain_with_a_hemisphere_removed_is_judged(small_head, mask):
    x, _, z = places(small_head, mask)
    cavity = mask & (x > 3) & (z > -25)
    voxels = np.where(cavity, 0.15 + 0.01 * noise(small_head), level(small_head, mask))
    assert examine(small_head.with_voxels(voxels)).mask[mask & ~cavity].mean() > 0.95


def test_things_that_are_no_mr_brain(small_head, mask):
    x, y, z = places(small_head, mask)
    ball, grain = x**2 + y**2 + z**2 < 75**2, noise(small_head)
    skull = ~mask & (x**2 + y**2 + z**2 < 95**2)
    for cause, voxels in [
        ("phantom", np.abs(800 * ball + 20 * grain)),
        ("no brain", np.abs(grain)),
        ("CT", np.where(mask, 35, np.where(skull, 900, -1000)) + 6 * grain),
        ("label map", mask * (1 + (x // 20) % 5 * 25 + (y // 20) % 5 * 5 + (z // 20) % 5)),
    ]:
        with pytest.raises(MRMotionError, match=cause):
            examine(small_head.with_voxels(voxels))
        assert examine(small_head.with_voxels(voxels), force=True).mask.any()
    with pytest.raises(MRMotionError, match="constant"):
        examine(small_head.with_voxels(np.full(small_head.shape, 7)), force=True)
    with pytest.raises(MRMotionError, match=r"too thick.* 4 mm"):
        examine(Scan(small_head.voxels[:, :, ::2], small_head.affine @ np.diag([1, 1, 2, 1])))


@settings(max_examples=5)
@given(order=st.permutations(range(3)), flip=st.sampled_from([1, -1]), scale=st.sampled_from([1e-6, 1, 1e5]))
def test_the_mask_ignores_axis_order_and_scale(small_head, mask, order, flip, scale):
    stored = orient_like(small_head, Scan(np.zeros((2, 2, 2)), np.diag([flip, 1, 1, 1])[:, [*order, 3]]))
    found = brain_mask(stored.with_voxels(stored.voxels * scale))
    assert dice(to_ras(stored.with_voxels(found)).voxels, mask) > 0.9999


def test_the_head_holds_whole_numbers_as_floats_once(small_head):
    stored = orient_like(small_head, Scan(np.zeros((2, 2, 2)), np.diag([-1, 1, 1, 1])[:, [2, 0, 1, 3]]))
    head = examine(stored.with_voxels(stored.voxels.astype(">i2")))
    assert head.scan.voxels.dtype == np.float32
    assert np.array_equal(head.source.voxels, stored.voxels)
    assert np.array_equal(head.source.affine, stored.affine)
    assert np.shares_memory(head.source.voxels, head.scan.voxels)


@given(seed=st.integers(0, 99))
def test_short_distances_are_scipys(seed):
    region = np.random.default_rng(seed).random((12, 14, 9)) > 0.01
    region[3, 4, 5] = False
    expected = np.rint(ndimage.distance_transform_edt(region) ** 2)
    assert np.array_equal(_squared_distance(region), np.minimum(expected, 16))


def test_a_users_mask_on_any_grid_replaces_ours(small_head, mask):
    own = mask & (places(small_head, mask)[2] > -20)
    assert np.array_equal(examine(small_head, mask=own).mask, own)
    assert dice(examine(small_head, mask=coarsen(small_head.with_voxels(own), 3)).mask, own) > 0.97
    for cause, wrong in [
        ("empty", own & False),
        ("covers only", mask & ~own & (noise(small_head) > 0)),
        ("shape", own[1:]),
    ]:
        with pytest.raises(MRMotionError, match=cause):
            examine(small_head, mask=wrong)


def test_the_recipe_writes_weights_that_numpy_runs_as_torch_does(small_head, mask, tmp_path):
    head = coarsen(small_head, 3)
    anatomy = anatomy_of(head, small_head.with_voxels(mask), tight=False)
    brain_survey.fit([anatomy], tmp_path / "weights.npz", stages=[brain_survey.Stage(2, 1, 1)])
    weights = {name: value.astype(np.float32) for name, value in np.load(tmp_path / "weights.npz").items()}
    assert weights.keys() == set(np.load(survey.WEIGHTS))
    tensors = {name: torch.from_numpy(value) for name, value in weights.items()}
    inputs = np.random.default_rng(0).random((1, 16, 24, 8, 2), np.float32)
    expected = survey.network(
        torch.from_numpy(inputs), lambda name, x: brain_survey.convolve(x, name, tensors)
    )
    found = survey.network(inputs, lambda name, x: survey.convolve(x, name, weights))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["stroke", "trio", "myconnectome", "aomic2", "omega4"])
def test_dice_on_real_test_heads(shared_data, name):
    reference = to_ras(load_scan(shared_data / f"heads/masks/{name}.nii.gz")).voxels > 0
    assert dice(examine(shared_data / f"heads/{name}.nii.gz").mask, reference) > 0.92


@pytest.mark.parametrize(
    "path",
    ["ringing/child0006.nii.gz", "brains/ms19.nii.gz", "files/brain.mgz", "files/enhanced-multiframe.dcm"],
)
def test_unusual_real_t1w_are_judged(shared_data, path):
    head = examine(shared_data / path)
    assert 600 < head.mask.sum() * head.scan.spacing.prod() / 1000 < 1900


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ct.nii.gz", "a CT scan"),
        ("t2.nii.gz", "T2-weighted"),
        ("flair.nrrd", "a FLAIR"),
        ("spine.nii.gz", "a spine"),
        ("phantom.nii.gz", "a phantom"),
        ("t1-thick-slices.nii.gz", "too thick"),
        ("../ixi-2mm/labels/IXI013-HH-1212.nii.gz", "a label map"),
    ],
)
def test_real_scans_that_cannot_be_judged(shared_data, name, cause):
    with pytest.raises(MRMotionError, match=cause):
        examine(shared_data / "files" / name)
