"""The slow phase-encode direction, found from the voxels alone.

Damaged planes of k-space are stripes across the ripple's power spectrum. Stripes transform to a line, so the
ripple's autocorrelation reaches far along the phase-encode direction and along no other.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import fft, ndimage

from mrmotion.measures.bands import BandProfile, band_profile, plane_departures
from mrmotion.measures.ripple import Ripple, find_ripple
from mrmotion.scans.head import Head

AXIS_NAMES = ("left to right", "front to back", "head to foot")
# Nearer than the first lag, in mm, the autocorrelation is that of the gyri.
LAGS = (8.0, 56.0)
# Tangents of the tilts tried: the usual ones, to 24 degrees each way; those to 45 degrees in one plane;
# and then round the best.
USUAL = np.array(list(product(range(-22, 23), repeat=2))).T * 0.02
_PITCHED = np.array([pair for pair in product(range(-50, 51), range(-12, 13)) if abs(pair[0]) > 22]).T * 0.02
STEEP = np.hstack([_PITCHED, _PITCHED[::-1]])
FINE = np.array(list(product(range(-6, 7), repeat=2))).T * 0.005
# Anatomy alone seldom echoes more than this.
FOUND = 0.6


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


@dataclass(frozen=True, eq=False)
class Line:
    """The direction near one ``axis`` along which the ripple repeats most, with an ``echo`` that strong."""

    axis: int
    direction: np.ndarray
    echo: float
    departure: np.ndarray

    @property
    def found(self) -> bool:
        return bool(self.echo > FOUND)

    @property
    def likeliest(self) -> np.ndarray:
        """The direction if its echo gave it away, and otherwise the axis itself."""
        return self.direction if self.found else np.eye(3)[self.axis]


def find_encoding(head: Head) -> Encoding:
    """Find the direction, on any axis and tilted by up to 45 degrees, to about a degree.

    A check's own ``encoding`` also weighs the smearing of edges, so it knows the axis more often.
    """
    lines = find_lines(find_ripple(head))
    best = max(lines, key=lambda line: line.echo)
    # With nothing to go by, take front to back, as most protocols do.
    return encoding_along(best if best.found else lines[1])


def encoding_along(line: Line) -> Encoding:
    x, y, z = line.likeliest.tolist()
    tilt = float(np.degrees(np.arccos(max(x, y, z))))
    profile = band_profile(line.departure)
    return Encoding((x, y, z), line.axis, AXIS_NAMES[line.axis], tilt, line.found, profile)


def find_lines(ripple: Ripple) -> list[Line]:
    """The best direction near each of the three axes.

    A wider search meets louder echoes by chance, so a steep direction counts only if it is plain, and the
    loudest of all.
    """
    correlation = _autocorrelation(ripple)
    usual, steep = (
        [_loudest(ripple, correlation, axis, tilts) for axis in range(3)] for tilts in (USUAL, STEEP)
    )
    axis = max(range(3), key=lambda axis: steep[axis][1])
    if steep[axis][1] > max(FOUND, *(echo for _, echo in usual)):
        usual[axis] = steep[axis]
    return [
        Line(axis, direction, echo, plane_departures(ripple, direction))
        for axis, (direction, echo) in enumerate(usual)
    ]


def _autocorrelation(ripple: Ripple) -> np.ndarray:
    """Of the whitened ripple, so that noise gives the same floor in every scan."""
    trend = _smooth(ripple.power)
    white = (ripple.power - trend) / (trend + 0.2 * trend.mean() + np.float32(1e-12))
    for frequency, side in zip(ripple.frequencies, ripple.spacing, strict=True):
        # Scanners' filters and resampling leave their own stripes near the Nyquist frequency.
        white *= np.exp(-((frequency * np.float32(side / 0.4)) ** 8))
    return fft.irfftn(white, ripple.padded) * np.float32(np.sqrt(np.count_nonzero(ripple.inside)))


def _smooth(power: np.ndarray, cells: int = 14) -> np.ndarray:
    """A wide Gaussian blur of a half spectrum, by way of a coarse grid."""
    offsets = [
        (np.arange(n)[:, None] / n * cells - np.arange(cells) + cells / 2) % cells - cells / 2
        for n in power.shape[:2]
    ]
    offsets.append(np.linspace(0, cells // 2, power.shape[2])[:, None] - np.arange(cells // 2 + 1))
    bells = [np.exp(-(offset**2)).astype(np.float32) for offset in offsets]
    coarse = np.einsum("ijk,ia,jb,kc->abc", power, *(b / b.sum(0) for b in bells), optimize=True)
    return np.einsum(
        "abc,ia,jb,kc->ijk", coarse, *(b / b.sum(1, keepdims=True) for b in bells), optimize=True
    )


def _loudest(
    ripple: Ripple, correlation: np.ndarray, axis: int, tilts: np.ndarray
) -> tuple[np.ndarray, float]:
    """The direction and the size of the strongest echo, at some ``tilts`` to an axis."""
    across = [each for each in range(3) if each != axis]
    side = ripple.spacing[axis]
    lags = np.arange(np.ceil(LAGS[0] / side), LAGS[1] / side)

    def search(tilts: np.ndarray, order: int) -> tuple[np.ndarray, float]:
        tangents = np.ones((3, tilts.shape[1]))
        tangents[across] = tilts
        points = (tangents * side / ripple.spacing[:, None])[..., None] * lags
        values = ndimage.map_coordinates(correlation, points, order=order, prefilter=False, mode="grid-wrap")
        echoes = values**2 @ lags / lags.sum()
        # Linear interpolation loses nothing on the grid's own planes, which would favour them.
        if order == 1:
            echoes *= 0.85 ** (tangents == 0).sum(axis=0)
        return tangents[:, echoes.argmax()], float(echoes.max())

    rough, _ = search(tilts, 1)
    tangents, echo = search(rough[across, None] + FINE, 3)
    return tangents / np.linalg.norm(tangents), echo
