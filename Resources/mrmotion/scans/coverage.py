"""Whether much of the brain has been cut off."""

import numpy as np

from mrmotion.scans.survey import SPACING_MM, Survey

_WIDE = 0.7  # of the widest section


def shortest_taper(found: Survey) -> float:
    """How far the brain's bluntest end runs before it is nearly at full width, in radii of that width.

    A whole brain tapers at every end, as a ball does (0.4). One that was cut ends in a wide, flat face.
    """
    points = (np.argwhere(found.brain) * SPACING_MM).astype(np.float32)
    # Moving each point within its voxel keeps the grid from beating against the bins.
    points += np.random.default_rng(0).uniform(0, SPACING_MM, points.shape).astype(np.float32)
    tapers = []
    for along in _directions() @ points.T:
        counts = np.bincount((along - along.min()).astype(np.intp))  # for each millimetre
        areas = np.convolve(counts, np.full(5, SPACING_MM**3 / 5))
        wide, present = np.flatnonzero(areas > _WIDE * areas.max()), np.flatnonzero(areas > 0.1 * areas.max())
        tapers.append(min(wide[0] - present[0], present[-1] - wide[-1]) / np.sqrt(areas.max() / np.pi))
    return float(min(tapers))


def _directions(count: int = 80) -> np.ndarray:
    """The three axes, and a Fibonacci spiral over the half sphere for cuts that resampling has tilted."""
    height, turn = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.vstack([np.eye(3), np.c_[ring * np.cos(turn), ring * np.sin(turn), height]]).astype(np.float32)
