"""The verdict, the maps and the encoding direction, on the sample head and on real scans."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from mrmotion import MRMotionError, Scan, check, load_scan, samples
from mrmotion.dhogm.check import check_head
from mrmotion.dhogm.regions import SHAPE, region_name
from mrmotion.measures.encoding import find_encoding
from mrmotion.measures.noise import noise_level
from mrmotion.scans.geometry import fourier_resize, resample
from mrmotion.scans.head import examine
from mrmotion.training.dhogm_motion import trim


@pytest.fixture(scope="module")
def still():
    return check(samples.STILL)


@pytest.fixture(scope="module")
def moved():
    return check(samples.MOVED)


def changed(head, change):
    head = trim(head, 10)
    scan = head.scan.with_voxels(change(head.scan.voxels).astype(np.float32))
    return replace(head, scan=scan, source=scan)


def with_noise(head, share):
    rng = np.random.default_rng(0)
    return changed(head, lambda v: v + share * head.white_matter * rng.standard_normal(v.shape, np.float32))


def shifted_planes(voxels, axis, low, high, shift=3):
    """The planes between two frequencies, in cycles a voxel, come from a displaced head."""
    spectrum, other = (fft.rfft(v, axis=axis) for v in (voxels, np.roll(voxels, shift, (0, 1, 2))))
    frequency = fft.rfftfreq(voxels.shape[axis])
    planes = (frequency > low) & (frequency < high)
    np.moveaxis(spectrum, axis, 0)[planes] = np.moveaxis(other, axis, 0)[planes]
    return fft.irfft(spectrum, voxels.shape[axis], axis=axis)


def turned(head, turn):
    centre = (np.array(head.scan.shape) - 1) / 2
    matrix = turn.T * head.scan.spacing / head.scan.spacing[:, None]
    voxels, mask = (
        ndimage.affine_transform(array, matrix, centre - matrix @ centre, order=order)
        for array, order in ((head.scan.voxels, 1), (head.mask, 0))
    )
    scan = head.scan.with_voxels(voxels)
    return replace(head, scan=scan, mask=mask, source=scan)


def degrees_between(first, second):
    return np.degrees(np.arccos(min(abs(np.dot(first, second)), 1)))


def test_the_samples_are_told_apart(still, moved):
    assert (still.verdict, still.grade, still.advice) == ("good", "none", "Read as is.")
    assert (moved.verdict, moved.grade) == ("poor", "mild")
    assert still.confidence == 1 - still.p_motion
    assert moved.confidence == moved.p_motion > 0.9
    assert moved.expected_psnr == pytest.approx(29, abs=2)
    assert moved.dhogm.score_3d > still.dhogm.score_3d
    assert "front to back" in moved.reasons[0]


def test_the_result_is_plain_json(moved):
    result = json.loads(json.dumps(moved.to_dict(), allow_nan=False))
    assert result["version"] == 1
    assert result["regions"][0]["name"] == moved.regions[0].name
    assert len(result["dhogm"]["histogram"]) == 60
    assert "histogram" not in moved.to_dict(plots=False)["dhogm"]


def test_noise_is_reported_as_noise(still):
    noisy = check_head(with_noise(still.head, 0.04))
    assert noisy.verdict == "good"
    assert noisy.noise == pytest.approx(np.hypot(0.04, still.noise), rel=0.1)
    assert any("noise, not motion" in reason for reason in noisy.reasons)
    assert noisy.dhogm.score_3d > still.dhogm.score_3d + 1


def test_motion_is_not_reported_as_noise(still):
    damaged = changed(still.head, lambda v: shifted_planes(v, 1, 0.1, 0.15))
    assert noise_level(damaged) == pytest.approx(still.noise, rel=0.15)


def test_blurring_does_not_hide_motion(moved):
    assert check_head(changed(moved.head, lambda v: ndimage.gaussian_filter(v, 1))).verdict == "poor"


def test_a_lasting_change_of_pose_is_caught(still):
    result = check_head(changed(still.head, lambda v: shifted_planes(v, 2, 0.07, 1)))
    assert (result.verdict, result.grade, result.encoding.axis) == ("poor", "severe", 2)


@pytest.mark.parametrize("pitch", [14, -36])
def test_turning_keeps_the_verdict(still, moved, pitch):
    turn = Rotation.from_rotvec([pitch, -4, 6], degrees=True).as_matrix()
    for before in (still, moved):
        assert check_head(turned(trim(before.head, 15), turn)).verdict == before.verdict


def test_small_noisy_voxels_keep_the_verdict(still, moved):
    for before in (still, moved):
        head = trim(before.head, 3)
        shape = np.rint(head.scan.shape * head.scan.spacing / 0.7).astype(int)
        affine = head.scan.affine * [*(head.scan.shape / shape), 1]
        scan = Scan(fourier_resize(head.scan.voxels, shape), affine)
        mask = resample(head.scan.with_voxels(head.mask), scan.shape, affine, order=0).voxels
        result = check_head(with_noise(replace(head, scan=scan, mask=mask, source=scan), 0.05))
        assert result.verdict == before.verdict


def test_stripping_changes_nothing(moved):
    stripped = check_head(changed(moved.head, lambda v: v * trim(moved.head, 10).mask))
    assert stripped.p_motion == pytest.approx(moved.p_motion, abs=0.01)
    assert stripped.expected_psnr == pytest.approx(moved.expected_psnr, abs=0.2)


def test_mirroring_mirrors_the_map(moved):
    head = trim(moved.head, 10)
    scan = head.scan.with_voxels(head.scan.voxels[::-1])
    mirrored = check_head(replace(head, scan=scan, mask=head.mask[::-1], source=scan))
    assert mirrored.expected_psnr == pytest.approx(moved.expected_psnr, abs=0.5)
    scores = {region.name: region.score for region in mirrored.regions}
    for region in moved.regions:
        side, place = region.name.split(" ", 1)
        twin = f"{'left' if side == 'right' else 'right'} {place}"
        assert scores.get(twin, region.score) == pytest.approx(region.score, abs=0.15)


@pytest.fixture(scope="module")
def small(small_moved_head):
    return check(small_moved_head)


@settings(max_examples=5, phases=[Phase.generate])
@given(st.permutations(range(3)), st.sets(st.integers(0, 2)), st.floats(-4, 4))
def test_storage_order_and_intensity_scale_change_nothing(small, order, flips, exponent):
    source = small.head.source
    voxels, affine = source.voxels.transpose(order), source.affine[:, [*order, 3]]
    for axis in flips:
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
        affine[:, axis] *= -1
    result = check(Scan(np.flip(voxels, tuple(flips)) * np.float32(10**exponent), affine))
    assert result.p_motion == pytest.approx(small.p_motion, abs=0.02)
    assert result.dhogm.score_3d == pytest.approx(small.dhogm.score_3d, abs=0.02)
    expected = np.flip(small.motion_map().voxels.transpose(order), tuple(flips))
    assert np.nanmax(np.abs(result.motion_map().voxels - expected)) < 0.03


def test_maps_cover_the_brain_only_on_the_input_grid(still, moved):
    source = load_scan(samples.MOVED)
    mask = resample(moved.head.scan.with_voxels(moved.head.mask), source.shape, source.affine, order=0).voxels
    for picture in (moved.motion_map(), moved.published_map()):
        np.testing.assert_array_equal(picture.affine, source.affine)
        np.testing.assert_array_equal(np.isfinite(picture.voxels), mask)
    assert np.nanmax(still.motion_map().voxels) < 0.1 < 0.25 < np.nanmean(moved.motion_map().voxels)


def test_the_map_is_highest_where_the_damage_is(still):
    def spoil_the_right_front(voxels):
        result = voxels.copy()
        part = np.s_[voxels.shape[0] // 2 :, voxels.shape[1] // 2 :]
        result[part] = shifted_planes(voxels, 1, 0.1, 0.2)[part]
        return result

    result = check_head(changed(still.head, spoil_the_right_front))
    centre = np.mean([region.centre for region in result.regions], axis=0)
    for region in result.regions[:4]:
        assert region.name.startswith("right")
        assert region.centre[0] > centre[0]
        assert region.centre[1] > centre[1]


def test_region_names_are_all_different():
    assert len({region_name(*cell) for cell in np.ndindex(SHAPE)}) == 48


@pytest.mark.parametrize(
    ("axis", "tilt"), [(0, [0, 9, -12]), (1, [19, 0, 5]), (2, [0, 0, 0]), (1, [-34, 0, 4]), (2, [0, 41, 0])]
)
def test_the_direction_and_the_band_are_found(still, axis, tilt):
    turn = Rotation.from_rotvec(tilt, degrees=True).as_matrix()
    encoding = find_encoding(turned(changed(still.head, lambda v: shifted_planes(v, axis, 0.18, 0.2)), turn))
    assert encoding.found
    assert encoding.axis == axis
    assert degrees_between(encoding.direction, turn[:, axis]) < 1
    band = max(encoding.profile.bands, key=lambda band: band.strength)
    assert band.start < 0.19 / still.head.scan.spacing[axis] < band.stop


def test_a_still_head_has_no_bands_and_is_taken_as_front_to_back(still):
    encoding = find_encoding(still.head)
    assert (encoding.direction, encoding.found, encoding.profile.bands) == ((0, 1, 0), False, ())


def test_forcing_a_block_gives_numbers_or_names_the_cause():
    def forced(voxels):
        block = np.pad(voxels.astype(np.float32), 4)
        return check(Scan(block, np.eye(4)), mask=block > 0, force=True)

    rng = np.random.default_rng(0)
    result = forced(1 + rng.random((6, 6, 6)))
    assert 0 <= result.to_dict()["p_motion"] <= 1
    assert result.motion_map().shape == (14, 14, 14)
    with pytest.raises(MRMotionError, match="one flat value"):
        forced(np.ones((30, 30, 30)))
    with pytest.raises(MRMotionError, match="too thin"):
        forced(1 + rng.random((30, 30, 2)))


def test_checking_needs_only_what_slicer_ships():
    script = (
        "import sys, mrmotion.dhogm.check;"
        "sys.exit(', '.join({'torch', 'sklearn', 'skimage', 'nibabel', 'tqdm'} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("person", ["sub-986786", "sub-988653"])
def test_real_nods_are_caught_and_their_direction_found(shared_data, person):
    folder = shared_data / "mr-art" / person / "anat"
    at_rest = check_head(examine(folder / f"{person}_acq-standard_T1w.nii.gz"))
    for nodding in sorted(folder.glob("*headmotion*.nii.gz")):
        result = check(nodding)
        sidecar = json.loads(nodding.with_suffix("").with_suffix(".json").read_text())
        direction = np.multiply(sidecar["ImageOrientationPatientDICOM"][:3], [-1, -1, 1])
        assert result.verdict == "poor"
        assert result.p_motion > at_rest.p_motion
        assert result.dhogm.score_3d > at_rest.dhogm.score_3d
        assert degrees_between(result.encoding.direction, direction) < 2.5


@pytest.mark.parametrize(("wave", "period"), [((0.05, 0.17, 0.1), 5), ((0.3, -0.2, 0.3), 2)])
def test_a_spike_in_k_space_is_named_as_the_scanners_fault(still, moved, wave, period):
    head = still.head

    def striped(voxels):
        phase = np.tensordot(wave * head.scan.spacing, np.indices(voxels.shape), 1)
        return np.abs(voxels + 0.04 * head.white_matter * np.exp(2j * np.pi * phase))

    first = check_head(changed(head, striped)).reasons[0]
    assert f"about {period} mm apart" in first and "scanner, not motion" in first
    assert "spike" not in " ".join(still.reasons + moved.reasons)
