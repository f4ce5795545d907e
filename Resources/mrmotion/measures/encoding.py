"""The slow phase-encode direction, found from the voxels alone."""

from dataclasses import dataclass

from mrmotion.measures.bands import BandProfile

AXIS_NAMES = ("left to right", "front to back", "head to foot")


@dataclass(frozen=True)
class Encoding:
    """The direction along which motion spreads its ripples, and the damage seen along it.

    ``direction`` is a unit vector in millimetres along the axes of ``head.scan``; its largest component,
    at ``axis``, is positive. ``tilt`` is its angle to that axis in degrees. ``found`` is false when no
    band gave the direction away, and it is only the likeliest axis.
    """

    direction: tuple[float, float, float]
    axis: int
    name: str
    tilt: float
    found: bool
    profile: BandProfile
