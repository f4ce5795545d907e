"""The published DHoGM features: the slope of the first bins of a histogram of gradient magnitude.

Equation numbers are those of the paper on 2D and 3D DHoGM by Nithianandam and colleagues. Only the box
around the brain is ever held in memory: the rest of the paper's grid is zeros, which are counted instead.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

from mrmotion.dhogm.maps import BoxMap
from mrmotion.errors import MRMotionError
from mrmotion.scans.geometry import bounding_box
from mrmotion.scans.head import Head

GRID = (192, 256, 256)
CUBOID = (96, 128, 128)
CUBOID_STARTS = ((0, 76, 96), (0, 102, 128), (0, 102, 128))
SLICES = 60
BINS = 60
# Resampling smooths, and so moves the score: a voxel side this close to 1 mm is kept.
KEPT_SIDE = 0.15
# Two layers of zeros make the gradient at the box's faces what it is on the whole grid.
MARGIN = 2
# After resampling, a gradient this small is zero but for rounding.
ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Features:
    """``slices`` is (slice, orientation), ``cuboids`` holds the 3x3x3 scores, NaN where there is no brain."""

    slices: np.ndarray
    cuboids: BoxMap
    histogram: np.ndarray

    @property
    def score_3d(self) -> float:
        return float(np.nanmean(self.cuboids.scores))


def published_features(head: Head) -> Features:
    """Both paths' features, with the stripped brain centred on the paper's 192x256x256 grid."""
    box = bounding_box(head.mask, 0)
    inside, voxels = head.mask[box], head.scan.voxels[box].clip(min=0)
    brain = np.where(inside, voxels, 0).astype(np.float32)
    zoom = np.where(np.abs(head.scan.spacing - 1) > KEPT_SIDE, head.scan.spacing, 1)
    if (zoom != 1).any():
        before = np.array(brain.shape)
        brain = ndimage.zoom(brain, zoom, order=1, grid_mode=True, mode="nearest")
        zoom = brain.shape / before
    corner = (np.array(GRID) - brain.shape) // 2
    centres = tuple(
        span.start + (np.array(starts) + side / 2 - offset) / factor - 0.5
        for span, starts, side, offset, factor in zip(box, CUBOID_STARTS, CUBOID, corner, zoom, strict=True)
    )
    brain, corner = _cut(np.pad(brain, MARGIN), corner - MARGIN, (0, 0, 0), GRID)
    scores, histogram = _cuboid_scores(brain, corner, ROUNDING if (zoom != 1).any() else 0)
    if np.isnan(scores).all():
        raise MRMotionError(
            "The brain is one flat value, with no detail to judge. Give the scan, not its mask."
        )
    reach = tuple(np.array(CUBOID) / zoom * 0.75)
    return Features(_slice_scores(brain, corner), BoxMap(scores, centres, reach), histogram)


def _cut(
    block: np.ndarray, corner: np.ndarray, start: tuple[int, ...], shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The part of a block, whose first voxel is at ``corner``, inside another box; and its own corner."""
    low = np.clip(start - corner, 0, block.shape)
    high = np.clip(np.add(start, shape) - corner, 0, block.shape)
    return block[tuple(map(slice, low, high))], corner + low


def _slice_scores(brain: np.ndarray, corner: np.ndarray) -> np.ndarray:
    scores = np.zeros((SLICES, 3))
    for axis, number in product(range(3), range(SLICES)):
        index = (GRID[axis] - SLICES) // 2 + number - corner[axis]
        if not 0 <= index < brain.shape[axis]:
            continue
        pixels = np.ascontiguousarray(np.moveaxis(brain, axis, 0)[index])
        zeros = int(np.prod(GRID)) // GRID[axis] - pixels.size
        magnitude = _gradient_magnitude(pixels, *_percentiles(np.sort(pixels, axis=None), zeros))
        counts = _histogram(magnitude.ravel(), 0.0 if zeros else magnitude.min())
        if counts[1]:
            scores[number, axis] = counts[5] / counts[1] - 1  # Equation 2, whose sum telescopes.
    return scores


def _cuboid_scores(brain: np.ndarray, corner: np.ndarray, zero: float) -> tuple[np.ndarray, np.ndarray]:
    scores = np.full(27, np.nan)
    shares = np.zeros(BINS)
    for number, start in enumerate(product(*CUBOID_STARTS)):
        cuboid = _cut(brain, corner, start, CUBOID)[0]
        ordered = np.sort(cuboid[cuboid > 0])
        if not ordered.size or min(cuboid.shape) < 2:
            continue
        magnitude = _gradient_magnitude(cuboid, *_percentiles(ordered, 0))
        magnitude = magnitude[magnitude > zero]
        if not magnitude.size:
            continue
        counts = _histogram(magnitude, magnitude.min())
        # Equation 5. It prints h[1] as the divisor, but the authors' results come from h[0].
        scores[number] = counts[5] / counts[0] - 1
        shares += counts / magnitude.size
    return scores.reshape(3, 3, 3), shares / max(int(np.isfinite(scores).sum()), 1)


def _percentiles(ordered: np.ndarray, zeros: int) -> tuple[float, float]:
    """The 1st and 99th percentiles of sorted non-negative values and of ``zeros`` more zeros."""
    rank = np.array([0.01, 0.99]) * (ordered.size + zeros - 1) - zeros
    below = np.floor(rank).astype(int)
    lower, upper = (np.where(i < 0, 0, ordered[np.clip(i, 0, ordered.size - 1)]) for i in (below, below + 1))
    low, high = lower + (rank - below) * (upper - lower)
    return float(low), float(high)


def _gradient_magnitude(image: np.ndarray, low: float, high: float) -> np.ndarray:
    """Equations 1 and 4, up to a factor, which cancels since the bins span the magnitudes' own range."""
    clipped = np.clip(image, low, high)
    total = np.zeros(image.shape, np.float32)
    difference = np.empty_like(total)
    for axis in range(image.ndim):
        source, target = np.moveaxis(clipped, axis, 0), np.moveaxis(difference, axis, 0)
        np.subtract(source[2:], source[:-2], out=target[1:-1])
        target[0], target[-1] = 2 * (source[1] - source[0]), 2 * (source[-1] - source[-2])
        difference /= high - low or 1.0
        total += np.square(difference, out=difference)
    return np.sqrt(total, out=total)


def _histogram(values: np.ndarray, lowest: float) -> np.ndarray:
    width = (values.max() - lowest) / BINS or 1.0
    # Whole-numbered scans put many values exactly on a bin's edge, and rounding must not pick their side.
    counts = np.bincount(((values - (lowest - 1e-5 * width)) / width).astype(np.uint8), minlength=BINS + 1)
    counts[BINS - 1] += counts[BINS]
    return counts[:BINS]
