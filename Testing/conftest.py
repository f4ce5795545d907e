"""Fixtures and settings shared by every test."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from mrmotion import load_scan, samples
from mrmotion.scans.geometry import coarsen, to_ras

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real scans, which is no part of the repository. Tests that need it skip without it."""
    folder = Path(os.environ.get("MRMOTION_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "manifest.tsv").is_file():
        pytest.skip(f"no real scans in {folder}; set MRMOTION_DATA")
    return folder


@pytest.fixture(scope="session")
def small_head():
    """The still sample head at 2 mm, in whole numbers: a real head that is quick to check."""
    still = coarsen(to_ras(load_scan(samples.STILL)), 2)
    return still.with_voxels(still.voxels.round())


@pytest.fixture(scope="session")
def small_moved_head(small_head):
    """The same, with two bands of k-space planes taken from the head 4 mm higher."""
    planes = np.fft.rfft(small_head.voxels, axis=1)
    for band in (np.s_[:, 14:18], np.s_[:, 27:31]):
        planes[band] = np.roll(planes[band], 2, axis=2)
    return small_head.with_voxels(np.abs(np.fft.irfft(planes, small_head.shape[1], axis=1)).round())
