"""The whole brain's spectrum, summed in sectors of each plane of k-space.

A scanner's filters act on each axis alone. Motion does not: it weakens or shifts a plane more in the
direction that the head went, and more at finer detail. Summed over the brain, a few percent of that shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mrmotion.measures.ripple import ALIASED, CONJUGATE, Ripple

PLANES = 84
# The outer edges of the rings within a plane, and the last plane, in cycles per mm.
RINGS = np.array([0.05, 0.1, 0.17, 0.26, 0.4])
FINEST = 0.43
ANGLES = 8


@dataclass(frozen=True, eq=False)
class Planes:
    """``sums`` is (axis, plane, angle, ring, sum), for the planes across each axis's own of ``directions``.

    They are sums of `Ripple.products`. ``lengths`` is the transform's size in mm, and ``spacing`` a voxel's.
    """

    sums: np.ndarray
    spacing: np.ndarray
    lengths: np.ndarray
    directions: np.ndarray


def sum_planes(ripple: Ripple, directions: Sequence[np.ndarray]) -> Planes:
    sums = [_summed(ripple, axis, direction) for axis, direction in enumerate(directions)]
    return Planes(np.array(sums), ripple.spacing, ripple.spacing * ripple.padded, np.array(directions))


def _summed(ripple: Ripple, axis: int, direction: np.ndarray) -> np.ndarray:
    (first, first_side), (second, second_side) = (
        (ripple.frequencies[each], ripple.spacing[each]) for each in range(3) if each != axis
    )
    ring = np.searchsorted(RINGS, np.hypot(first, second))
    ring[np.maximum(np.abs(first) * first_side, np.abs(second) * second_side) > ALIASED] = RINGS.size
    angle = np.rint(np.arctan2(second, first) / (2 * np.pi) * ANGLES).astype(int) % ANGLES

    length = ripple.padded[axis] * ripple.spacing[axis]
    last = min(int(length * min(FINEST, ALIASED / ripple.spacing[axis])), PLANES - 1)
    x, y, z = (f * np.float32(length * d) for f, d in zip(ripple.frequencies, direction, strict=True))
    plane = np.rint(np.clip(x + y + z, -last - 1, last + 1)).astype(np.int32)
    shape = (2 * last + 3, ANGLES, RINGS.size + 1)
    bins = plane * (ANGLES * shape[2]) + (((last + 1) * ANGLES + angle) * shape[2] + ring).astype(np.int32)
    adding = sparse.csc_array(
        (np.ones(bins.size, np.float32), bins.ravel(), np.arange(bins.size + 1, dtype=np.int32)),
        shape=(np.prod(shape), bins.size),
    )
    both = (adding @ ripple.products.reshape(bins.size, -1)).reshape(*shape, -1)[1:-1, :, :-1]
    sums = np.zeros((PLANES, *both.shape[1:]), np.float32)
    sums[: last + 1] = both[last:] + np.roll(both[last::-1], ANGLES // 2, axis=1) * CONJUGATE
    return sums
