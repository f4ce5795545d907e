"""Scans whose scale does not begin at zero."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrmotion
from mrmotion.measures.fidelity import Reference
from mrmotion.report.pictures import check_picture
from mrmotion.scans.levels import black_level, from_black
from mrmotion.simulation import simulate

SHIFTS = {
    "z_scored_by_the_brain": lambda v, brain: (v - v[brain].mean()) / v[brain].std(),
    "from_minus_one_to_one": lambda v, brain: 2 * v / v.max() - 1,
    "made_unsigned": lambda v, brain: (v + 32768).astype(np.uint16),
    "padded": lambda v, brain: np.where(v == 0, -1024, v),
}


@pytest.fixture(scope="module")
def plain(small_moved_head):
    return mrmotion.correct(small_moved_head)


@pytest.mark.parametrize("name", SHIFTS)
def test_a_shifted_scan_gets_the_same_verdict_and_repair(small_moved_head, plain, name):
    brain, original = plain.check.head.mask, small_moved_head.voxels
    voxels = SHIFTS[name](original, brain)
    result = mrmotion.correct(small_moved_head.with_voxels(voxels))
    assert result.check.expected_psnr == pytest.approx(plain.check.expected_psnr, abs=0.1)

    inside = brain & (original > 0)
    scale = voxels[inside].std() / original[inside].std()
    expected = scale * plain.difference.voxels[inside]
    found = (result.corrected.voxels - voxels)[inside]
    assert np.std(found - expected) < 0.05 * expected.std()
    assert not result.difference.voxels[original == 0].any()


def test_a_scan_stripped_after_its_shift_keeps_its_zeros_and_is_repaired(small_head, small_moved_head, plain):
    """Its air is gone, so the darkest fluid stands for no signal."""
    brain, gains = plain.check.head.mask, []
    for shift in (0, small_moved_head.voxels[brain].mean()):
        moved, still = ((scan.voxels - shift) * brain for scan in (small_moved_head, small_head))
        corrected = mrmotion.correct(small_head.with_voxels(moved)).corrected.voxels
        assert not corrected[~brain].any()
        psnr = Reference(still, brain).psnr
        gains.append(psnr(corrected) - psnr(moved))
    assert gains[1] > gains[0] - 0.5 > 0


@given(shift=st.integers(20, 10_000), sign=st.sampled_from([-1, 1]))
def test_any_shift_is_taken_out(small_head, shift, sign):
    shifted = small_head.with_voxels(small_head.voxels + sign * shift)
    assert black_level(shifted) == sign * shift
    assert np.array_equal(from_black(shifted).voxels, small_head.voxels)


def test_noise_and_ringing_in_the_air_are_no_shift(small_head):
    noise = np.random.default_rng(0).standard_normal((2, *small_head.shape), np.float32)
    for voxels in (np.hypot(small_head.voxels + 8 * noise[0], 8 * noise[1]), small_head.voxels + noise[0]):
        scan = small_head.with_voxels(voxels)
        assert from_black(scan) is scan


def test_a_shifted_scan_is_drawn_and_simulated_alike(small_head, plain):
    shifted, brain = small_head.with_voxels(small_head.voxels - 100), plain.check.head.mask
    pictures = [np.array(check_picture(scan, brain, size=48), int) for scan in (small_head, shifted)]
    np.testing.assert_allclose(*pictures, atol=2)
    np.testing.assert_allclose(simulate(shifted).voxels + 100, simulate(small_head).voxels, atol=0.01)
