"""Where the motion shows: a score for each of 48 named parts of the brain."""

from itertools import product

import numpy as np

from mrmotion.dhogm.maps import BoxMap
from mrmotion.dhogm.result import Region
from mrmotion.measures.ripple import Ripple
from mrmotion.scans.geometry import apply_per_axis
from mrmotion.scans.head import Head

SIDES = (("left", "outer"), ("left", "inner"), ("right", "inner"), ("right", "outer"))
# By level, from the bottom, and within it from back to front.
PLACES = (
    ("cerebellar", "posterior fossa and temporal base", "temporal", "orbitofrontal"),
    ("occipital", "temporoparietal", "insular and deep", "frontal"),
    ("parieto-occipital", "parietal", "posterior frontal", "frontal"),
)
LEVELS = ("lower", "middle", "upper")
SHAPE = (len(SIDES), len(PLACES[0]), len(LEVELS))
# A part with less than this share of the brain is too small to score.
SMALLEST = 0.002
# An error of this fraction of the brain's peak, 24 dB, is the top of the scale.
WORST_ERROR = 0.063


def region_name(i: int, j: int, k: int) -> str:
    """
    >>> region_name(0, 3, 2)
    'left frontal, upper, outer'
    """
    return f"{SIDES[i][0]} {PLACES[k][j]}, {LEVELS[k]}, {SIDES[i][1]}"


def cell_numbers(inside: np.ndarray) -> list[np.ndarray]:
    """Along each axis, the part that each slice belongs to: equal lengths of the brain."""
    numbers = []
    for axis, cells in enumerate(SHAPE):
        share = np.cumsum(inside.sum(axis=tuple(each for each in range(3) if each != axis)))
        first, last = np.searchsorted(share, np.array([0.002, 0.998]) * share[-1])
        numbers.append(
            np.clip((np.arange(share.size) + 0.5 - first) * cells // (last + 1 - first), 0, cells - 1)
        )
    return numbers


def score_regions(
    head: Head, ripple: Ripple, energy: np.ndarray, p_motion: float, psnr: float
) -> tuple[tuple[Region, ...], BoxMap]:
    """Share the expected error among the parts by their ``energy`` of ripple. The worst comes first."""
    members = [
        (numbers == np.arange(n)[:, None]).astype("f4")
        for numbers, n in zip(cell_numbers(ripple.inside), SHAPE, strict=True)
    ]
    positions = [
        corner + step * np.arange(n)
        for corner, step, n in zip(ripple.corner, ripple.step, energy.shape, strict=True)
    ]
    inside = ripple.inside.astype(np.float32)
    counts, sums = apply_per_axis(inside, members), apply_per_axis(energy * inside, members)
    counts[counts < max(SMALLEST * counts.sum(), 1)] = np.nan
    relative = np.sqrt(np.maximum(sums, 0) / counts / (sums.sum() / np.nansum(counts) + 1e-20))
    scores = p_motion * np.minimum(relative * 10 ** (-psnr / 20) / WORST_ERROR, 1)

    moments = [
        [
            m * p.astype("f4") if a == axis else m
            for a, (m, p) in enumerate(zip(members, positions, strict=True))
        ]
        for axis in range(3)
    ]
    centres = np.stack([*(apply_per_axis(inside, m) / counts for m in moments), np.ones(SHAPE)], axis=-1)
    regions = [
        Region(
            region_name(*cell),
            tuple((head.scan.affine @ centres[cell])[:3].round(1).tolist()),
            round(float(scores[cell]), 4),
        )
        for cell in product(*map(range, SHAPE))
        if np.isfinite(scores[cell])
    ]
    middles = tuple(m @ p / np.maximum(m.sum(axis=1), 1) for m, p in zip(members, positions, strict=True))
    reach = tuple(1.2 * np.ptp(p) / n for p, n in zip(positions, SHAPE, strict=True))
    return tuple(sorted(regions, key=lambda region: -region.score)), BoxMap(scores, middles, reach)
