"""Bundles of phase-encode lines, cut from pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from mrmotion.mamoc.buffers import to_array, to_tensor
from mrmotion.training.pair import Pair

# The share of the loss that a voxel outside the brain carries, beside one inside.
OUTSIDE_WEIGHT = 0.02
# A lesion's contrast is with the mean of a cube of so many voxels a side.
SURROUNDINGS = 5


class Batch(NamedTuple):
    """One step's examples. Images are (batch, y, x, z), and ``weight`` is 1 in the brain and little outside.

    ``lesions`` is what painted lesions add to the still image, and ``outlines`` is the same less its local
    mean, which weighs each against its surroundings. ``labels`` numbers them, surroundings and all.
    """

    moved: Tensor
    still: Tensor
    weight: Tensor
    survey: Tensor
    lesions: Tensor
    outlines: Tensor
    labels: Tensor


def random_batch(rng: np.random.Generator, pairs: Sequence[Pair], shape: Sequence[int]) -> Batch:
    """A patch of ``shape`` from each pair, mirrored and turned at random."""
    return Batch(*map(torch.cat, zip(*(_patch(rng, pair, shape) for pair in pairs), strict=True)))


def _patch(rng: np.random.Generator, pair: Pair, shape: Sequence[int]) -> Batch:
    pair = pair.reversed if rng.random() < 0.5 else pair
    order = [0, *rng.permutation([1, 2])]
    sides = np.array(shape)[order]
    box = _brainy_box(rng, pair.brain, sides)
    flips = tuple(axis for axis in (1, 2) if rng.random() < 0.5)

    def cut(array: np.ndarray) -> Tensor:
        part = np.pad(array[box], [(0, missing) for missing in sides - array[box].shape])
        return to_tensor(np.flip(part, flips).transpose(order))[None]

    weight = cut(pair.brain).clamp(min=OUTSIDE_WEIGHT)
    lesions = torch.zeros_like(weight) if pair.lesions is None else cut(pair.lesions)
    return Batch(cut(pair.moved), cut(pair.still), weight, pair.survey, lesions, *_outlined(lesions))


def _outlined(lesions: Tensor) -> tuple[Tensor, Tensor]:
    painted = to_array(lesions[0])
    outlines = painted - ndimage.uniform_filter(painted, SURROUNDINGS)
    labels = ndimage.maximum_filter(ndimage.label(painted)[0], SURROUNDINGS)
    return to_tensor(outlines)[None], to_tensor(labels)[None].long()


def _brainy_box(rng: np.random.Generator, brain: np.ndarray, sides: np.ndarray) -> tuple[slice, ...]:
    """One of a few random boxes, the likelier the more brain it holds."""
    starts = rng.integers(np.maximum(brain.shape - sides, 0) + 1, size=(8, 3))
    boxes = [tuple(map(slice, start, start + sides)) for start in starts]
    amounts = np.array([brain[box][::4, ::4, ::4].mean() + 0.01 for box in boxes])
    return boxes[rng.choice(len(boxes), p=amounts / amounts.sum())]
