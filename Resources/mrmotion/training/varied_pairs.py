"""Many real pairs from few: a slab of one, at another size, contrast and severity, with painted lesions."""

import numpy as np
from scipy import fft, ndimage

from mrmotion.mamoc.spectra import LONGEST_LINE
from mrmotion.scans.geometry import apply_per_axis, bounding_box
from mrmotion.simulation.fields import smooth_field
from mrmotion.training.anatomy import lanczos
from mrmotion.training.lesions import random_lesions
from mrmotion.training.pair import Pair

SIDES = (48, 80)
ZOOM = 0.13
# The bands of damage are made up to so many times stronger.
AMPLIFY = 2.2


def varied_pair(rng: np.random.Generator, pair: Pair, *, diverse: bool = False) -> Pair:
    """A new size moves the bands of damage to other planes, so that their places cannot be learned."""
    steps = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-ZOOM, ZOOM, 3) / 2)
    shape = min(int(len(pair.brain) / steps[0]), LONGEST_LINE), *rng.permutation(SIDES)
    box = bounding_box(pair.brain[::4, ::4, ::4], 0)
    shares = 0.5, *rng.uniform(0.25, 0.75, 2)
    offsets = [
        (4 * (side.start + share * (side.stop - side.start)) + step * (np.arange(n) - n / 2))[:, None]
        - np.arange(before)
        for side, share, step, n, before in zip(box, shares, steps, shape, pair.brain.shape, strict=True)
    ]
    weights = [lanczos(offset, 1, 0) for offset in offsets]
    moved, still, brain = (apply_per_axis(each, weights) for each in (pair.moved, pair.still, pair.brain))
    brain = brain > 0.5
    moved += np.float32(AMPLIFY ** rng.random() - 1) * _bands(moved - still, brain)

    power, spacing = np.float32(np.exp(rng.normal() * 0.2)), np.ones(3)
    bias = np.exp(np.float32(rng.uniform(0, 0.1)) * smooth_field(rng, shape, spacing))
    moved, still = (bias * each.clip(min=0) ** power for each in (moved, still))
    lesions = random_lesions(rng, still, brain, spacing, diverse)
    return Pair(moved + lesions, still + lesions, brain, lesions * brain)


def _bands(error: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """The part of an error in the planes that stand out. The rest is mostly the two scans' noise."""
    power = np.square(np.abs(fft.rfft(error[:, ::3, ::3] * brain[:, ::3, ::3], axis=0))).mean(axis=(1, 2))
    floor = ndimage.percentile_filter(power, 30, 31, mode="nearest")
    share = (1 - floor / (power + 1e-12)).clip(min=0).astype(np.float32)
    return fft.irfft(fft.rfft(error, axis=0) * share[:, None, None], len(error), axis=0)
