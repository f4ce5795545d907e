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
from mrmotion.mamoc.spectra import flattening

Poses = tuple[np.ndarray, np.ndarray]

# The Wiener filter of four taps for the mean of two copies: each copy laid back, less the echo that brings.
LAID_BACK, CANCELLED = 0.74, -0.34
# Each copy, laid back, must correlate this well with the detail that the coarser planes foretell.
ANCHORED = 0.05
# How many planes beyond those known can be foretold, and never more than are known.
FORESIGHT = 12
# With a side under this many voxels, as at 2 mm, a plane has too few samples to prove an echo.
SMALLEST = 104
# Between these values of an echo's strength times its `_balance`, it goes from being left to being undone.
DOUBTFUL, CONVINCING = 0.075, 0.13
# The same for each of its planes, by the strength there. A perfect echo has a half.
FAINT, CLEAR = 0.1, 0.4


def rejoin(image: np.ndarray, brain: np.ndarray, to_mm: np.ndarray) -> np.ndarray:
    """A (y, x, z) image with one brain made of two. It is the same array where no echo is proven.

    ``to_mm`` takes a step in voxels to one in millimetres.
    """
    if min(image.shape) < SMALLEST:
        return image
    texture = Texture(image, brain)
    result, known, coarsest = image, [np.eye(4)], len(image)
    for echo in find_echoes(Match(texture, texture, to_mm)):
        first = echo.planes[0]
        match = Match(texture, Texture(_foretold(result, first), brain), to_mm)
        foreseen = echo.planes[: min(first, FORESIGHT)]
        if not (poses := _anchored(match, foreseen, echo.motion, known)):
            continue
        evidence = np.median(echo.strengths[:FORESIGHT]) * _balance(match, foreseen, poses)
        if share := np.interp(evidence, [DOUBTFUL, CONVINCING], [0, 1]):
            # A turn carries part of the change into sound planes, which need none.
            coarsest = min(coarsest, first)
            result = result + np.float32(share) * _finer(_mended(image, echo, poses), coarsest)
            known += poses
    return result


def _foretold(image: np.ndarray, first: int) -> np.ndarray:
    """The detail that would sharpen the edges in the planes below ``first``."""
    coarse = to_tensor(image - _finer(image, first - 1))
    return 10 * _finer(to_array(flattening(coarse[None]))[0], first - 1)


def _finer(image: np.ndarray, first: int) -> np.ndarray:
    """The planes from ``first`` on."""
    spectrum = fft.rfft(image, axis=0)
    spectrum[:first] = 0
    return fft.irfft(spectrum, axis=0)


def _anchored(
    match: Match, planes: np.ndarray, echo: np.ndarray, known: Sequence[np.ndarray]
) -> Poses | None:
    """The motions that lay each copy on the coarse anatomy. An echo tells only how the two differ.

    As a rule one copy keeps a ``known`` pose, since the head moves in one half of the scan at a time.
    """
    bright = match.moving.brightest(planes, 1000 * len(planes))

    def best(starts: Sequence[np.ndarray]) -> Poses | None:
        pairs = [(pose, step @ pose) for pose, step in product(starts, (echo, inv(echo)))]
        fits = [min(match.correlation(bright, pose).real for pose in pair) for pair in pairs]
        return pairs[np.argmax(fits)] if max(fits) > ANCHORED else None

    if poses := best(known):
        return poses
    turns = match.ranked(planes, TURNS[np.linalg.norm(TURNS, axis=1) < 16], speckles=500 * len(planes))
    _, rough = max((match.shifted(planes, turn) for turn in turns[:24]), key=lambda each: each[0])
    return best([match.phased(planes, match.refined(planes, rough, in_phase=False))])


def _taps(poses: Poses) -> list[np.ndarray]:
    """Both poses, and then a step beyond each, away from the other."""
    one, other = poses
    return [one, other, one @ inv(other) @ one, other @ inv(one) @ other]


def _balance(match: Match, planes: np.ndarray, poses: Poses) -> float:
    """How evenly the two copies fit the coarse anatomy: 1 if alike, and 0 if one is not there.

    Folds of cortex can pass for an echo of their neighbours, and undoing that would draw a second brain. But
    they fit as well a step to one side as to the other, where a true copy lies on one side only.
    """
    samples = match.moving.samples(planes)[:, ::2]
    one, other, past_one, past_other = (match.correlation(samples, tap).real.mean() for tap in _taps(poses))
    less, more = sorted([one - past_other, other - past_one])
    return float(less / more) if less > 0 else 0


def _mended(image: np.ndarray, echo: Echo, poses: Poses) -> np.ndarray:
    """The change to an echo's planes, each as far as it is clear, given the poses of the two copies."""
    frequency = fft.rfftfreq(len(image)).astype(np.float32)[:, None, None]
    shares = np.zeros_like(frequency)
    shares[echo.planes, 0, 0] = np.interp(echo.strengths, [FAINT, CLEAR], [0, 1])
    spectrum = fft.rfft(image, axis=0) * shares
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

    with ThreadPoolExecutor() as pool:
        copies = list(pool.map(moved, _taps(poses)))
    return LAID_BACK * (copies[0] + copies[1]) + CANCELLED * (copies[2] + copies[3]) - band
