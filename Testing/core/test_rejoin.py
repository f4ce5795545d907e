from dataclasses import replace

import numpy as np
import pytest
from scipy import fft

from mrmotion import samples
from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.frame import Frame
from mrmotion.mamoc.poses.echoes import find_echoes
from mrmotion.mamoc.poses.rejoin import rejoin
from mrmotion.scans.head import examine
from mrmotion.simulation.acquisition import acquire
from mrmotion.simulation.protocol import Protocol
from mrmotion.simulation.trajectory import Trajectory

TIMES = np.linspace(0, 1, 1024)[:, None]


def framed(voxel_size=0):
    head = examine(samples.STILL)
    frame = Frame(head, (0, 1, 0), Inference(voxel_size=voxel_size), multiple=8)
    return frame.enter(head.scan.voxels / np.float32(head.white_matter)), frame.brain, frame.to_mm


@pytest.fixture(scope="module")
def still():
    return framed()


def errors(still, poses):
    """The squared error of the scan of a head that takes these poses at `TIMES`, before and after."""
    image, brain, to_mm = still
    protocol = Protocol((0, 1, 2), np.ones((1, 1)), acceleration=1, duty=0.3, field_change=np.zeros(4))
    moved = np.abs(acquire(image, np.ones(3), Trajectory(poses, np.zeros(3)), protocol))
    return [np.mean((each - image)[brain] ** 2) for each in (moved, rejoin(moved, brain, to_mm))]


@pytest.mark.parametrize("late", [0.76, 0.66], ids=["one step after the other", "at the same frequency"])
def test_a_third_of_the_error_of_a_lasting_change_of_pose_is_undone(still, late):
    poses = (TIMES < 0.34) * [-5, 2, 4, -2, 4, 1] + (late < TIMES) * [3, -6, 1, 3, -2, -3]
    before, after = errors(still, poses)
    assert after < 2 / 3 * before


def test_only_the_planes_with_a_clear_echo_are_rejoined(still, monkeypatch):
    image, brain, to_mm = still
    spectrum = fft.rfft(image, axis=0)
    spectrum[24:] = (spectrum[24:] + np.roll(spectrum[24:], 5, axis=2)) / 2
    doubled = fft.irfft(spectrum, axis=0)

    def fading_echoes(match):
        return [replace(echo, strengths=echo.strengths * (echo.planes < 44)) for echo in find_echoes(match)]

    monkeypatch.setattr("mrmotion.mamoc.poses.rejoin.find_echoes", fading_echoes)
    error, change = (
        np.linalg.norm(fft.rfft(each - doubled, axis=0), axis=(1, 2))
        for each in (image, rejoin(doubled, brain, to_mm))
    )
    shares = change[28:60] / error[28:60]
    assert shares[:12].min() > 0.4 and shares[20:].max() < 0.1


def test_a_still_head_has_no_echo(still):
    assert rejoin(*still) is still[0]


def test_folds_of_cortex_that_match_their_neighbours_are_no_echo():
    image, brain, to_mm = framed(1.2)
    assert rejoin(image, brain, to_mm) is image


def test_ringing_is_no_echo(still):
    image, brain, to_mm = still
    spectrum = fft.rfft(image, axis=0)
    spectrum[34:42] *= 2.5j
    ringing = fft.irfft(spectrum, axis=0)
    assert rejoin(ringing, brain, to_mm) is ringing
