from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.registration import phase_cross_correlation

from mrmotion import MRMotionError, Scan, load_scan, save_scan
from mrmotion.cli import main
from mrmotion.scans.geometry import coarsen, to_ras
from mrmotion.simulation import simulate
from mrmotion.simulation.acquisition import acquire
from mrmotion.simulation.protocol import ORDERS, Protocol, random_protocol
from mrmotion.simulation.spokes import SHOTS, spoke_times
from mrmotion.simulation.trajectory import PATTERNS, Trajectory

MM = np.ones(3)


def blob(shape=(24, 48, 28), at=(2, -5, 3)):
    grid = np.ogrid[tuple(slice(-(n // 2), n - n // 2) for n in shape)]
    return np.exp(-sum((g - a) ** 2 for g, a in zip(grid, at, strict=True)) / 8).astype("f4")


def held(pose):
    return Trajectory(np.array([pose, pose], float), np.zeros(3))


def plain(axes=(1, 0, 2)):
    return Protocol(axes, np.ones((1, 1), complex), 1, 0.0, np.zeros(4))


@pytest.fixture(scope="module")
def tiny_head(small_head):
    return coarsen(small_head, 4)


@settings(max_examples=8)
@given(st.integers(0, 99), st.permutations(range(3)), st.booleans(), st.sampled_from(ORDERS))
def test_a_still_head_is_imaged_as_it_is(seed, axes, parallel, order):
    protocol = random_protocol(np.random.default_rng(seed), axes=tuple(axes), parallel=parallel, order=order)
    np.testing.assert_allclose(acquire(blob(), MM, held([0] * 6), protocol), blob(), atol=3e-3)


@pytest.mark.parametrize("axes", [(0, 2, 1), (1, 0, 2), (2, 0, 1)])
def test_a_held_pose_turns_and_shifts_the_head(axes):
    image = np.abs(acquire(blob(), MM, held([90, 0, 0, 1, 0, 2]), plain(axes)))
    np.testing.assert_allclose(image, blob(at=(3, -3, -3)), atol=0.01)


def test_a_nod_spoils_only_the_planes_acquired_during_it():
    poses = np.zeros((480, 6))
    poses[280:310, 5] = 2
    error = np.fft.fftn(acquire(blob(), MM, Trajectory(poses, np.zeros(3)), plain()) - blob())
    power = (np.abs(error) ** 2).sum(axis=(0, 2))
    assert power[4:7].sum() > 0.999 * power.sum()


@pytest.mark.parametrize(("order", "wedges"), [("spokes", [45, -135]), ("half-spokes", [90])])
def test_in_spokes_a_nod_spoils_wedges_through_the_centre(order, wedges):
    poses = np.zeros((480, 6))
    poses[110:130, 5] = 2
    moved = acquire(blob(), MM, Trajectory(poses, np.zeros(3)), replace(plain(), order=order))
    power = (np.abs(np.fft.fftn(moved - blob())) ** 2).sum(axis=2)
    angles = np.degrees(np.arctan2(np.fft.fftfreq(24)[:, None], np.fft.fftfreq(48)))
    shares = [power[np.abs(angles - wedge) < 9].sum() / power.sum() for wedge in wedges]
    assert shares == pytest.approx([1 / len(wedges)] * len(wedges), abs=0.001)


def test_golden_spokes_leap_by_the_golden_angle():
    angles = np.arange(5) * np.pi * (5**0.5 - 1) + 0.02
    times = spoke_times("golden", np.cos(angles), np.sin(angles))
    assert times * SHOTS == pytest.approx(range(5))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_more_motion_does_more_damage_and_leaves_the_head_in_place(tiny_head, pattern):
    mild, severe = (simulate(tiny_head, pattern=pattern, severity=s, noise=0) for s in ("mild", "severe"))
    assert 0 < np.std(mild.voxels - tiny_head.voxels) < np.std(severe.voxels - tiny_head.voxels)
    # By the edges: the centre of mass follows the one shot at mid-scan, which may fall in a nod.
    shift, *_ = phase_cross_correlation(mild.voxels, tiny_head.voxels, upsample_factor=50)
    np.testing.assert_allclose(shift, 0, atol=0.2)


@settings(max_examples=5)
@given(order=st.permutations(range(3)), scale=st.sampled_from([1e-3, 1.0, 500.0]))
def test_axis_order_and_scale_change_nothing(tiny_head, order, scale):
    other = Scan(tiny_head.voxels.transpose(order) * scale, tiny_head.affine[:, [*order, 3]])
    moved = simulate(other, seed=1)
    assert moved.shape == other.shape
    np.testing.assert_allclose(to_ras(moved).voxels / scale, simulate(tiny_head, seed=1).voxels, atol=0.05)


@pytest.mark.parametrize(
    "options", [{"pattern": "jig"}, {"severity": "wild"}, {"axis": 3}, {"order": "zig"}, {"noise": -1}]
)
def test_a_wrong_option_is_named(tiny_head, options):
    with pytest.raises(MRMotionError, match=next(iter(options))):
        simulate(tiny_head, **options)


def test_the_command_gives_what_the_function_does_and_overwrites_nothing(tiny_head, tmp_path):
    still, moved = tmp_path / "still.nii", tmp_path / "moved.nii"
    save_scan(tiny_head, still)
    call = ["simulate", str(still), "-o", str(moved), "--severity", "2.5", "--axis", "head-foot"]
    call += ["--order", "golden"]
    assert main(call) == 0
    expected = simulate(tiny_head, severity=2.5, axis=2, order="golden").voxels
    np.testing.assert_allclose(load_scan(moved).voxels, expected, atol=0.05)
    assert main(call) == 1
