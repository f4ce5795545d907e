"""Bands of damaged k-space planes along the slow phase-encode direction."""

from dataclasses import dataclass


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
