"""Bands of damaged k-space planes along the slow phase-encode direction."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mrmotion.measures.ripple import Ripple

# Planes are binned this far apart, in cycles per mm: about the inverse of a brain's length.
STEP = 1 / 160
# Within a plane, detail is binned in rings of these radii, in cycles per mm.
RINGS = (0.0, 0.04, 0.08, 0.13, 0.2, 0.3, 0.45)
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


@dataclass(frozen=True, eq=False)
class Planes:
    """The ripple's summed ``power`` and its ``count`` of samples, each (plane, ring)."""

    power: np.ndarray
    count: np.ndarray

    @property
    def frequency(self) -> np.ndarray:
        return np.arange(len(self.count)) * STEP

    def level(self, rings: slice) -> np.ndarray:
        """The logarithm of each plane's mean power in these rings."""
        count = self.count[:, rings].sum(axis=1)
        level = np.log(self.power[:, rings].sum(axis=1) / np.maximum(count, 1) + 1e-6)
        filled = np.flatnonzero(count)
        return np.interp(np.arange(len(level)), filled, level[filled]) if filled.size else level

    def departure(self, rings: slice) -> np.ndarray:
        """The level less its running median, which follows the slopes and steps that scanners leave."""
        level = self.level(rings)
        return level - ndimage.median_filter(level, NEIGHBOURS, mode="nearest")

    def profile(self) -> BandProfile:
        departure, frequency = self.departure(slice(2, 6)), self.frequency
        bands = tuple(
            Band(max(run.start - 0.5, 0) * STEP, (run.stop - 0.5) * STEP, float(np.abs(departure[run]).max()))
            for (run,) in ndimage.find_objects(ndimage.label(np.abs(departure) > THRESHOLD)[0])
        )
        return BandProfile(
            tuple(frequency.round(5).tolist()), tuple(departure.round(4).tolist()), THRESHOLD, bands
        )


def plane_numbers(ripple: Ripple, direction: np.ndarray) -> np.ndarray:
    """For each sample of the ripple's spectrum, the fractional number of its plane."""
    x, y, z = (f * np.float32(d / STEP) for f, d in zip(ripple.frequencies, direction, strict=True))
    return np.abs(x + y + z)


def average_planes(ripple: Ripple, direction: np.ndarray) -> Planes:
    """Gather the ripple's power in the planes across ``direction``, short of the Nyquist frequency."""
    planes = int(min(0.44 / ripple.spacing[direction.argmax()], 0.44) / STEP)
    along = plane_numbers(ripple, direction)
    x, y, z = (np.square(f / np.float32(STEP)) for f in ripple.frequencies)
    across = np.sqrt(np.maximum(x + y + z - along**2, 0)).astype(np.intp)
    rings = np.searchsorted(RINGS, (np.arange(across.max() + 1) + 0.5) * STEP) - 1
    cells = (np.minimum(along + 0.5, planes).astype(np.intp) * len(RINGS) + rings[across]).ravel()
    size = (planes + 1) * len(RINGS)
    power, count = (
        np.bincount(cells, w, size).reshape(-1, len(RINGS))[:-1] for w in (ripple.power.ravel(), None)
    )
    return Planes(power, count)
