"""Finding a second copy of the brain in the image, and the rigid motion that put it there.

A magnitude image averages the two halves of k-space. If the head lay differently for each, a band of planes
holds the brain twice, and so correlates by up to a half with a moved copy of itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mrmotion.mamoc.poses.matching import TURNS, Match

# The excess of correlation that is worth following up, and that which proves an echo.
PROMISING, PROVEN = 0.045, 0.16
# The planes searched at once, and the fewest that can prove an echo.
BAND, FEWEST = 8, 4
# Each echo takes a second or two to undo.
MOST = 4
# A turn and its inverse make the same echo.
HALF_TURNS = TURNS[TURNS[:, 0] >= 0]


@dataclass(frozen=True, eq=False)
class Echo:
    """The ``motion`` from one copy to the other, and the run of ``planes`` that holds both.

    ``strengths`` are the planes' correlations under it. Noise lowers them, and so does a head that drifts.
    """

    motion: np.ndarray
    planes: np.ndarray
    strengths: np.ndarray


def find_echoes(match: Match) -> list[Echo]:
    """The echoes that matching an image with itself proves, from coarse detail to fine."""
    count = len(match.moving.values)
    free = np.arange(count) >= FEWEST
    bands = [np.arange(first, first + BAND) for first in range(BAND, int(0.7 * count) - BAND, BAND)]
    bands.append(np.arange(int(0.4 * count), int(0.65 * count)))
    echoes: list[Echo] = []
    while bands and len(echoes) < MOST:
        band = bands.pop()
        if free[band].sum() >= FEWEST and (echo := _echo_in(match, band[free[band]], free)):
            echoes.append(echo)
            free[echo.planes] = False
            # The pose before this one may have been held for only a few planes.
            bands += [
                np.arange(max(echo.planes[0] - width, 0), echo.planes[0]) for width in (BAND, BAND // 2)
            ]
    return sorted(echoes, key=lambda echo: echo.planes[0])


def _echo_in(match: Match, band: np.ndarray, free: np.ndarray) -> Echo | None:
    """The echo in a band, followed through the ``free`` planes on either side."""
    turns = match.ranked(band, HALF_TURNS, speckles=45 * max(len(band), BAND))
    slight = turns[np.linalg.norm(turns, axis=1) < 5]
    motions = [match.shifted(band[: 2 * BAND], turn)[1] for turn in (*turns[:2], slight[0], np.zeros(3))]
    promises = [_excess(match, band, motion).mean() for motion in motions]
    if max(promises) < PROMISING:
        return None
    motion = match.refined(band, motions[np.argmax(promises)], in_phase=False)
    planes = _extent(match, band, motion, free)
    if len(planes) < FEWEST or (_excess(match, planes, motion) > PROVEN).sum() < FEWEST:
        return None
    motion = match.phased(planes, motion)
    return Echo(motion, planes, _both_ways(match, planes, motion))


def _extent(match: Match, band: np.ndarray, motion: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The run of planes round a band that match under a motion."""
    both = _both_ways(match, np.arange(len(free)), motion)
    anatomy = both[1:FEWEST].mean()
    rise = (ndimage.median_filter(both, 3) - anatomy) * free
    best = band[rise[band].argmax()]
    runs, _ = ndimage.label(rise > max(0.25 * rise[best], 0.06))
    return np.flatnonzero((runs == runs[best]) & (runs > 0))


def _both_ways(match: Match, planes: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Each plane's lesser correlation, under a motion and under its inverse.

    A turn carries some of a sound plane into the band, so that it too matches, but one way only.
    """
    return _correlations(match, planes, motion, np.linalg.inv(motion)).min(axis=0)


def _excess(match: Match, planes: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Each plane's correlation under a motion, less that under two thirds of it.

    Anatomy resembles itself the more the less it is moved. An echo fits at one place only.
    """
    whole, part = _correlations(match, planes, motion, (2 * motion + np.eye(4)) / 3)
    return whole - part


def _correlations(match: Match, planes: np.ndarray, *motions: np.ndarray) -> np.ndarray:
    samples = match.moving.samples(planes)[:, ::3]
    return np.abs([match.correlation(samples, motion) for motion in motions])
