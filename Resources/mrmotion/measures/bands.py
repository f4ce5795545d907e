"""Bands of damaged k-space planes along the slow phase-encode direction."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mrmotion.measures.ripple import Ripple

# Planes are binned this far apart, in cycles per mm: about the inverse of a brain's length.
STEP = 1 / 160
# Only this detail within a plane counts, in cycles per mm: coarser is mostly anatomy, and finer mostly noise.
ACROSS = (0.08, 0.3)
# The first planes hold the brain's outline.
FIRST = 3
# Planes with under this share of the most power are nearly empty, and their wiggles are damped.
EMPTY = 0.1
NEIGHBOURS = 15
THRESHOLD = 0.1


@dataclass(frozen=True)
class Band:
    """Neighbouring planes that stand out, from ``start`` to ``stop`` in cycles per millimetre."""

    start: float
    stop: float
    strength: float


@dataclass(frozen=True)
class BandProfile:
    """How far each k-space plane departs from its neighbours, from coarse detail to fine.

    ``frequency`` is in cycles per millimetre. ``departure`` is a logarithm of a power ratio, near 0 in a
    still scan. ``bands`` are where its size passes ``threshold``.
    """

    frequency: tuple[float, ...]
    departure: tuple[float, ...]
    threshold: float
    bands: tuple[Band, ...]


def plane_departures(ripple: Ripple, direction: np.ndarray) -> np.ndarray:
    """For the planes across ``direction``: the logarithm of their power, less its running median.

    The median follows the slopes and steps that filters, partial Fourier and parallel imaging leave.
    """
    planes = max(int(0.44 / max(ripple.spacing[direction.argmax()], 1) / STEP), FIRST + 1)
    x, y, z = (frequency / np.float32(STEP) for frequency in ripple.frequencies)
    a, b, c = direction.astype(np.float32)
    along = np.abs(a * x + b * y + c * z)
    across = x**2 + y**2 + z**2 - along**2
    used = (along < planes - 0.5) & (across >= (ACROSS[0] / STEP) ** 2) & (across < (ACROSS[1] / STEP) ** 2)
    numbers = (along[used] + 0.5).astype(np.intp)
    count = np.bincount(numbers, None, planes)
    power = np.bincount(numbers, ripple.power[used], planes) / np.maximum(count, 1)
    level = np.log(power + EMPTY * power.max() + 1e-6)
    filled = np.flatnonzero(count)
    if filled.size:  # A small brain's spectrum is sampled more coarsely than the bins.
        level = np.interp(np.arange(planes), filled, level[filled])
    return (level - ndimage.median_filter(level, NEIGHBOURS, mode="nearest"))[FIRST:]


def plane_frequencies(departure: np.ndarray) -> np.ndarray:
    return (FIRST + np.arange(departure.size)) * STEP


def band_profile(departure: np.ndarray) -> BandProfile:
    """Mark the runs of planes that pass the threshold, joining those that lie a plane or two apart."""
    frequency = plane_frequencies(departure)
    size = np.abs(departure)
    runs = ndimage.label(ndimage.binary_dilation(size > THRESHOLD))[0]
    bands = tuple(
        Band(
            round(frequency[run][0], 5).item(),
            round(frequency[run][-1], 5).item(),
            round(float(size[run].max()), 4),
        )
        for (run,) in ndimage.find_objects(runs)
    )
    return BandProfile(
        tuple(frequency.round(5).tolist()), tuple(departure.round(4).tolist()), THRESHOLD, bands
    )
