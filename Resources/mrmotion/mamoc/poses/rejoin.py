"""Undoing a lasting change of the head's pose, by laying its echo back onto the anatomy."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
from numpy.linalg import inv
from scipy import fft, ndimage

from mrmotion.mamoc.buffers import to_array, to_tensor
from mrmotion.mamoc.poses.echoes import Echo, find_echoes
from mrmotion.mamoc.poses.matching import TURNS, Match
from mrmotion.mamoc.poses.texture import Texture
from mrmotion.mamoc.spectra import FLAT, flattening

Poses = tuple[np.ndarray, np.ndarray]

# The Wiener filter of four taps for the mean of two copies: each copy laid back, less the echo that brings.
LAID_BACK, CANCELLED = 0.74, -0.34
# Each copy, laid back, must correlate this well with the detail that the coarser planes foretell.
ANCHORED = 0.05
# How many planes beyond those known can be foretold.
FORESIGHT = 12
# With a side under this many voxels, as at 2 mm, a plane has too few samples to prove an echo.
SMALLEST = 104
# How far undoing an echo may raise `_clutter`. The first of two true ones can raise it a little. Less is
# allowed from below the plane COARSE, where false echoes lie and a mistake costs most.
CLUTTERING, COARSE_CLUTTERING, COARSE = 0.025, 0.003, 12


def rejoin(image: np.ndarray, brain: np.ndarray, to_mm: np.ndarray) -> np.ndarray:
    """A (y, x, z) image with one brain made of two. It is the same array where no echo is proven.

    ``to_mm`` takes a step in voxels to one in millimetres.
    """
    if min(image.shape) < SMALLEST:
        return image
    texture = Texture(image, brain)
    echoes = find_echoes(Match(texture, texture, to_mm))
    result, known = image, [np.eye(4)]
    for echo in echoes:
        match = Match(texture, Texture(_foretold(result, echo.planes[0]), brain), to_mm)
        if poses := _anchored(match, echo, known):
            # A turn carries part of the change into sound planes, which need none.
            mended = result + _finer(_mended(image, echo.planes, poses), echoes[0].planes[0])
            allowed = COARSE_CLUTTERING if echo.planes[0] < COARSE else CLUTTERING
            if _clutter(mended, brain) < _clutter(result, brain) + allowed:
                result = mended
                known += poses
    return result


def _clutter(image: np.ndarray, brain: np.ndarray) -> float:
    """How evenly the brain's gradients are spread, whatever their strength. One brain has few, clear edges.

    In the coarsest planes, folds of cortex can pass for an echo of their neighbours. Undoing that draws a
    second brain, where undoing a true echo takes one away.
    """
    power = np.sum([np.diff(image, axis=axis, append=np.float32(0))[brain] ** 2 for axis in range(3)], axis=0)
    return float(np.log(np.sqrt(power) + FLAT).mean() - np.log(power.mean()) / 2)


def _foretold(image: np.ndarray, first: int) -> np.ndarray:
    """The detail that would sharpen the edges in the planes below ``first``."""
    coarse = to_tensor(image - _finer(image, first - 1))
    return 10 * _finer(to_array(flattening(coarse[None]))[0], first - 1)


def _finer(image: np.ndarray, first: int) -> np.ndarray:
    """The planes from ``first`` on."""
    spectrum = fft.rfft(image, axis=0)
    spectrum[:first] = 0
    return fft.irfft(spectrum, axis=0)


def _anchored(match: Match, echo: Echo, known: Sequence[np.ndarray]) -> Poses | None:
    """The motions that lay each copy on the coarse anatomy. An echo tells only how the two differ.

    As a rule one copy keeps a ``known`` pose, since the head moves in one half of the scan at a time.
    """
    planes = echo.planes[:FORESIGHT]
    bright = match.moving.brightest(planes, 1000 * len(planes))

    def best(starts: Sequence[np.ndarray]) -> Poses | None:
        pairs = [(pose, step @ pose) for pose, step in product(starts, (echo.motion, inv(echo.motion)))]
        fits = [min(match.correlation(bright, pose).real for pose in pair) for pair in pairs]
        return pairs[np.argmax(fits)] if max(fits) > ANCHORED else None

    if poses := best(known):
        return poses
    turns = match.ranked(planes, TURNS[np.linalg.norm(TURNS, axis=1) < 16], speckles=500 * len(planes))
    _, rough = max((match.shifted(planes, turn) for turn in turns[:24]), key=lambda each: each[0])
    return best([match.phased(planes, match.refined(planes, rough, in_phase=False))])


def _mended(image: np.ndarray, planes: np.ndarray, poses: Poses) -> np.ndarray:
    """The change to some planes, given the poses of the two copies in them."""
    frequency = fft.rfftfreq(len(image)).astype(np.float32)[:, None, None]
    spectrum = fft.rfft(image, axis=0) * np.isin(np.arange(len(frequency)), planes)[:, None, None]
    band = fft.irfft(spectrum, axis=0)
    # Sharpened beforehand by as much as linear interpolation blurs.
    sharp = fft.irfft(spectrum / np.sinc(frequency) ** 2, axis=0)
    for axis in (1, 2):
        sharp = ndimage.correlate1d(sharp, [-0.1, 1.2, -0.1], axis)

    def moved(motion: np.ndarray) -> np.ndarray:
        if np.allclose(motion, np.eye(4)):
            return band
        turn, centre = motion[:3, :3], np.array(image.shape) // 2
        return ndimage.affine_transform(sharp, turn, centre + motion[:3, 3] - turn @ centre, order=1)

    one, other = poses
    with ThreadPoolExecutor() as pool:
        copies = list(pool.map(moved, [one, other, one @ inv(other) @ one, other @ inv(one) @ other]))
    return LAID_BACK * (copies[0] + copies[1]) + CANCELLED * (copies[2] + copies[3]) - band
