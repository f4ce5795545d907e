"""A small bank of learned filters that estimates, from place to place, the error that motion left.

Bands of k-space miss slow or lasting movement, which doubles and smears edges along one axis without
singling out any plane. Three layers of filters, long in that direction, see it in a sample of slices.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mrmotion.dhogm.network import Network
from mrmotion.measures.ripple import Ripple

# Each layer's kernel, along the axis and across it, and its stride.
KERNELS = (((6, 4), 2), ((4, 4), 2), ((5, 3), 1), ((1, 1), 1))
CHANNELS = 5
# The filters give a value for every STRIDE pixels; the first is centred on pixel OFFSET.
STRIDE = 4
OFFSET = (13.5, 8.5)
SLICES = 6
# The filters estimate log(1 + error / FAINT), with the error as a fraction of the brain's peak.
FAINT = 0.008


@dataclass(frozen=True, eq=False)
class Slabs:
    """Slices at ``indices`` of ``axes[0]``, with rows along ``axes[1]`` and columns along ``axes[2]``.

    ``image`` is (slab, row, column, 3 neighbouring slices), and ``inside`` (slab, row, column).
    """

    image: np.ndarray
    inside: np.ndarray
    axes: tuple[int, int, int]
    indices: np.ndarray
    side: float


@dataclass(frozen=True, eq=False)
class ErrorSamples:
    """The filters' ``levels`` at ``voxels`` (sample, axis) of the ripple's grid, for one slow axis."""

    voxels: np.ndarray
    levels: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.levels.mean()) if self.levels.size else 0.0


def take_slabs(ripple: Ripple, axis: int, count: int = SLICES) -> Iterator[Slabs]:
    """Slabs that share the brain evenly, in each of the two orientations that contain ``axis``."""
    for normal in {0, 1, 2} - {axis}:
        axes = (normal, axis, 3 - axis - normal)
        image, inside = ripple.image.transpose(axes), ripple.inside.transpose(axes)
        filled = np.cumsum(np.count_nonzero(inside, axis=(1, 2)))
        indices = np.searchsorted(filled, (np.arange(count) + 0.5) / count * filled[-1])
        slices = np.stack([image[np.clip(indices + step, 0, len(image) - 1)] for step in (-1, 0, 1)], axis=-1)
        border = [(0, 0), *((int(offset), int(offset)) for offset in OFFSET)]
        yield Slabs(
            np.pad(slices, [*border, (0, 0)]),
            np.pad(inside[indices], border),
            axes,
            indices,
            float(ripple.spacing[axis]),
        )


def filter_inputs(image: np.ndarray, inside: np.ndarray, side: float | np.ndarray) -> np.ndarray:
    """Three slices' slopes along the rows, compressed so that faint ones count; brightness; and voxel size.

    Nothing outside the brain is seen, so stripping or defacing a scan changes nothing.
    """
    inputs = np.zeros((*inside.shape, CHANNELS), np.float32)
    slopes = image[:, 1:] - image[:, :-1]
    inputs[:, 1:, :, :3] = 3 * slopes / np.sqrt(np.abs(slopes) + np.float32(0.02))
    inputs[..., 3] = 2 * np.clip(image[..., 1], 0, 1.5) - 1.5
    inputs[..., 4] = side - 0.5
    inputs *= inside[..., None]
    return inputs


def run_filters(network: Network, values: np.ndarray) -> np.ndarray:
    """(slab, row, column, channel) to (slab, row, column). A layer's inputs are (row, column, channel)."""
    for layer, (kernel, stride) in enumerate(KERNELS):
        windows = sliding_window_view(values, kernel, axis=(1, 2))[:, ::stride, ::stride]
        columns = np.moveaxis(windows, 3, -1).reshape(-1, len(network.weights[layer]))
        values = (columns @ network.weights[layer].astype(np.float32)).reshape(*windows.shape[:3], -1)
        values += network.biases[layer]
        if layer < len(KERNELS) - 1:
            np.maximum(values, 0, out=values)
    return values[..., 0]


def sample_errors(network: Network, ripple: Ripple, axis: int, count: int = SLICES) -> ErrorSamples:
    """The error over the brain, supposing that ``axis`` is the slow phase-encode one."""
    voxels, levels = [], []
    for slabs in take_slabs(ripple, axis, count):
        level = run_filters(network, filter_inputs(slabs.image, slabs.inside, slabs.side))
        slab, row, column = np.nonzero(at_outputs(slabs.inside, level.shape))
        where = np.stack([slabs.indices[slab], row * STRIDE, column * STRIDE], axis=1)
        voxels.append(where[:, np.argsort(slabs.axes)])
        levels.append(level[slab, row, column])
    return ErrorSamples(np.concatenate(voxels), np.concatenate(levels))


def at_outputs(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels on which the filters' outputs, of this ``shape``, are centred."""
    return pixels[:, int(OFFSET[0]) :: STRIDE, int(OFFSET[1]) :: STRIDE][:, : shape[1], : shape[2]]
