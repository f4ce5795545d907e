"""Bundles of phase-encode lines, cut from pairs on the device that learns from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from mrmotion.mamoc.buffers import to_tensor
from mrmotion.mamoc.spectra import survey
from mrmotion.training.pair import Pair

# The share of the loss that a voxel outside the brain carries, beside one inside.
OUTSIDE_WEIGHT = 0.02
# A lesion's contrast is with the mean of a cube of so many voxels a side.
SURROUNDINGS = 5
LABELS = 256
LAYERS = 6
COARSE = 4


class Batch(NamedTuple):
    """One step's examples. Images are (batch, y, x, z), and ``weight`` is 1 in the brain and little outside.

    ``lesions`` is what painted lesions add to the still image, and ``outlines`` is the same less its local
    mean, which weighs each against its surroundings. ``labels`` numbers them, surroundings and all.
    """

    moved: Tensor
    still: Tensor
    weight: Tensor
    lesions: Tensor
    outlines: Tensor
    labels: Tensor
    survey: Tensor


class Source(NamedTuple):
    """A pair, ready to be cut.

    ``layers`` stacks a `Batch`'s images in half precision, or the first three if there are no lesions.
    ``brain`` is coarse, and ``surveys`` are of the pair as it is and mirrored along the phase-encode axis.
    """

    layers: Tensor
    brain: np.ndarray
    surveys: Tensor


def layered(pair: Pair) -> tuple[Tensor, Tensor]:
    """The part of making a `Source` that needs no device."""
    images = [pair.moved, pair.still, pair.brain]
    if pair.lesions is not None:
        outlines = pair.lesions - ndimage.uniform_filter(pair.lesions, SURROUNDINGS)
        labels = ndimage.maximum_filter(ndimage.label(pair.lesions)[0], SURROUNDINGS) % LABELS
        images += [pair.lesions, outlines, labels]
    coarse = pair.brain[::COARSE, ::COARSE, ::COARSE]
    return torch.stack([to_tensor(image).half() for image in images]), to_tensor(coarse)


def source(layers: Tensor, brain: Tensor, device: torch.device) -> Source:
    layers = layers.to(device, non_blocking=True)
    moved, inside = (torch.stack([layers[index], layers[index].flip(0)]).float() for index in (0, 2))
    return Source(layers, brain.numpy() > 0, survey(moved, inside))


def random_batch(rng: np.random.Generator, sources: Sequence[Source], shape: Sequence[int]) -> Batch:
    """A patch of ``shape`` from each source, mirrored and turned at random."""
    patches, surveys = map(torch.stack, zip(*(_patch(rng, each, shape) for each in sources), strict=True))
    moved, still, brain, lesions, outlines, labels = (layer.float() for layer in patches.unbind(1))
    return Batch(moved, still, brain.clamp(min=OUTSIDE_WEIGHT), lesions, outlines, labels.long(), surveys)


def _patch(rng: np.random.Generator, source: Source, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    layers, brain = source.layers, source.brain
    if rng.random() < 0.5:
        layers, brain = layers.transpose(2, 3), brain.swapaxes(1, 2)
    flips = [axis for axis in (1, 2, 3) if rng.random() < 0.5]
    patch = layers[:, *_brainy_box(rng, brain, layers.shape[1:], np.array(shape))].flip(flips)
    missing = np.subtract([LAYERS, *shape], patch.shape).tolist()
    patch = functional.pad(patch, [side for count in reversed(missing) for side in (0, count)])
    return patch.to(source.surveys.device), source.surveys[int(1 in flips)]


def _brainy_box(
    rng: np.random.Generator, brain: np.ndarray, whole: Sequence[int], sides: np.ndarray
) -> tuple[slice, ...]:
    """One of a few random boxes, the likelier the more brain it holds."""
    starts = rng.integers(np.maximum(whole - sides, 0) + 1, size=(8, 3))
    coarse = [tuple(map(slice, start, start + sides // COARSE)) for start in starts // COARSE]
    amounts = np.array([np.count_nonzero(brain[box]) / brain[box].size + 0.01 for box in coarse])
    start = rng.choice(starts, p=amounts / amounts.sum())
    return tuple(map(slice, start.tolist(), (start + sides).tolist()))
