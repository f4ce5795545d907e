"""Where the motion shows: a score for each of 48 named parts of the brain.

The names follow each part's place in the box round the brain. They are a guide, not a segmentation.
"""

import math

import numpy as np
from scipy.special import expit

from mrmotion.dhogm.error_filter import read_strips
from mrmotion.dhogm.evidence import Evidence
from mrmotion.dhogm.maps import BoxMap
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.result import Region
from mrmotion.scans.head import Head

SIDES = (("left", "outer"), ("left", "inner"), ("right", "inner"), ("right", "outer"))
# By level, from the bottom, and within it from back to front.
PLACES = (
    ("cerebellar", "posterior temporal", "temporal", "orbitofrontal"),
    ("occipital", "temporoparietal", "frontotemporal", "frontal"),
    ("parieto-occipital", "parietal", "posterior frontal", "frontal"),
)
INNER_PLACES = {(1, 0): "brainstem and cerebellar", (1, 1): "periventricular", (2, 1): "basal ganglia"}
LEVELS = ("lower", "middle", "upper")
SHAPE = (len(SIDES), len(PLACES[0]), len(LEVELS))
# A part with less than this share of the brain is too small to score.
SMALLEST = 0.002
MAP_STRIPS = 27
BORROWED = 5
# Motion displaces edges, so a part's error grows with its contrast as well as with the ripple seen there.
CONTRAST_POWER = 0.3
# An error of this fraction of the brain's peak, 24 dB, is the top of the scale.
WORST_ERROR = 0.063


def region_name(i: int, j: int, k: int) -> str:
    """
    >>> region_name(0, 3, 2)
    'left frontal, upper, outer'
    """
    side, depth = SIDES[i]
    place = INNER_PLACES.get((j, k), PLACES[k][j]) if depth == "inner" else PLACES[k][j]
    return f"{side} {place}, {LEVELS[k]}, {depth}"


def cell_numbers(inside: np.ndarray) -> list[np.ndarray]:
    """Along each axis, the part that each slice belongs to: equal lengths of the brain."""
    numbers = []
    for axis, cells in enumerate(SHAPE):
        share = np.cumsum(inside.sum(axis=tuple(each for each in range(3) if each != axis)))
        first, last = np.searchsorted(share, np.array([0.002, 0.998]) * share[-1])
        numbers.append(
            np.clip((np.arange(share.size) + 0.5 - first) * cells // (last + 1 - first), 0, cells - 1)
        )
    return [each.astype(int) for each in numbers]


def score_regions(
    head: Head, evidence: Evidence, filters: Network, p_motion: float, psnr: float
) -> tuple[tuple[Region, ...], BoxMap]:
    """Share the expected error among the parts, by their ripple and their edges. The worst comes first."""
    ripple = evidence.ripple
    readings = read_strips(filters, ripple, evidence.encoding.axis, MAP_STRIPS)
    numbers = cell_numbers(ripple.inside)

    def totals(voxels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        cells = np.ravel_multi_index(
            [each[index] for each, index in zip(numbers, voxels.T, strict=True)], SHAPE
        )
        return np.bincount(cells, weights, math.prod(SHAPE)).reshape(SHAPE).astype(float)

    # The levels suppose that there was motion, so each counts as far as motion was seen there.
    powers = readings.shares * expit(readings.odds) * np.exp(2 * readings.levels)
    powers *= readings.shares.sum() / (powers.sum() + 1e-12)
    # A part that few strips cross leans towards the whole brain's level.
    seen = np.sqrt(
        (totals(readings.voxels, powers) + BORROWED) / (totals(readings.voxels, readings.shares) + BORROWED)
    )

    voxels = 2 * np.argwhere(ripple.inside[::2, ::2, ::2])
    counts = totals(voxels)
    squares = sum(
        (ripple.image[*(voxels + step).T] - ripple.image[*(voxels - step).T]) ** 2
        for step in np.eye(3, dtype=int)
    )
    edges = totals(voxels, np.asarray(squares)) + 1e-12
    contrast = np.sqrt(edges / np.maximum(counts, 1) / (edges.sum() / max(len(voxels), 1)))
    error = 10 ** (-psnr / 20) * seen * contrast**CONTRAST_POWER
    scores = p_motion * np.minimum(error / WORST_ERROR, 1)
    scores[counts <= SMALLEST * len(voxels)] = np.nan
    sums = np.stack([totals(voxels, along) for along in (ripple.corner + ripple.step * voxels).T], axis=-1)
    regions = []
    for cell in map(tuple, np.argwhere(np.isfinite(scores)).tolist()):
        x, y, z, _ = (head.scan.affine @ [*sums[cell] / counts[cell], 1]).round(1).tolist()
        regions.append(Region(region_name(*cell), (x, y, z), round(float(scores[cell]), 4)))

    middles = tuple(
        corner + step * np.bincount(each, np.arange(each.size), n) / np.maximum(np.bincount(each, None, n), 1)
        for corner, step, each, n in zip(ripple.corner, ripple.step, numbers, SHAPE, strict=True)
    )
    reach = tuple(1.2 * ripple.step * ripple.inside.shape / SHAPE)
    return tuple(sorted(regions, key=lambda region: -region.score)), BoxMap(scores, middles, reach)
