"""Learned filters that tell, from place to place, whether motion left its mark and how large the error is.

Bands of k-space miss slow or lasting movement, which doubles and smears edges along one axis without
singling out any plane. The filters see it in strips of the brain that run along that axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mrmotion.dhogm.network import Network
from mrmotion.measures.ripple import Ripple
from mrmotion.scans.geometry import window

Pair = tuple[int, int]

CHANNELS = 6
# Each layer's kernel and stride, along the strip and across it.
KERNELS: tuple[tuple[Pair, Pair], ...] = (
    ((4, 4), (2, 2)),
    ((3, 2), (1, 2)),
    ((5, 1), (1, 1)),
    ((4, 2), (2, 2)),
    ((3, 3), (1, 1)),
)
# How many values each layer takes from each channel. The last but one sees a cell and its strip's mean.
WINDOWS = (*(rows * columns for (rows, columns), _ in KERNELS), 2, 1)
# The filters answer once for each cell of this many pixels.
CELL = (4, 8)
COLUMNS = 48
STRIPS = 12
# The filters give errors as logarithms of multiples of this fraction of the brain's peak: 30 dB.
USUAL_ERROR = 0.0316


@dataclass(frozen=True, eq=False)
class Readings:
    """What the filters saw in cells at ``voxels`` (cell, axis) of the ripple's grid, for one slow axis.

    ``odds`` are log-odds of motion, and ``levels`` the error supposing that there was some. ``shares`` is
    how much of each cell is brain.
    """

    voxels: np.ndarray
    shares: np.ndarray
    odds: np.ndarray
    levels: np.ndarray

    @property
    def mean_odds(self) -> float:
        return float(np.average(self.odds, weights=self.shares))

    @property
    def mean_level(self) -> float:
        """The level of the root mean square error."""
        return float(np.log(np.average(np.exp(2 * self.levels), weights=self.shares)) / 2)

    def __add__(self, other: "Readings") -> "Readings":
        return Readings(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def filter_inputs(image: np.ndarray, inside: np.ndarray, side: float) -> np.ndarray:
    """From three slices (slice, row, column) to (row, column, channel).

    The channels are slopes, compressed so that faint ones count, then brightness and voxel size. Nothing
    outside the brain is seen, so stripping or defacing a scan changes nothing.
    """
    inputs = np.zeros((CHANNELS, *inside.shape), np.float32)
    slopes = inputs[:4]
    np.subtract(image[:, 1:], image[:, :-1], out=slopes[:3, 1:])
    np.subtract(image[1, :, 1:], image[1, :, :-1], out=slopes[3, :, 1:])
    slopes /= np.sqrt(np.abs(slopes) + np.float32(0.02)) / 4
    inputs[4] = 3 * np.clip(image[1], 0, 1.5) - 2.25
    inputs[5] = side - 0.4
    inputs *= inside
    return inputs.transpose(1, 2, 0)


def cell_means(pixels: np.ndarray) -> np.ndarray:
    rows, columns = pixels.shape
    return pixels.reshape(rows // CELL[0], CELL[0], columns // CELL[1], CELL[1]).mean((1, 3), np.float32)


def padding(kernel: Pair, stride: Pair) -> Pair:
    return (kernel[0] - stride[0]) // 2, (kernel[1] - stride[1]) // 2


def run_filters(filters: Network, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From a strip's `filter_inputs` and its cells' ``shares`` of brain to (row, column, odds and level)."""
    for (kernel, stride), weight, bias in zip(KERNELS, filters.weights, filters.biases, strict=False):
        (top, left), (rows, columns, channels) = padding(kernel, stride), values.shape
        padded = np.zeros((rows + 2 * top, columns + 2 * left, channels), np.float32)
        padded[top : top + rows, left : left + columns] = values
        windows = sliding_window_view(padded, (*kernel, channels))[:: stride[0], :: stride[1]]
        values = windows.reshape(-1, len(weight)) @ weight.astype(np.float32)
        values += bias.astype(np.float32)
        values = np.maximum(values, 0, out=values).reshape(*windows.shape[:2], -1)
    # One movement displaces all the edges of a strip alike, which only their mean can show.
    mean = np.tensordot(shares, values, 2) / shares.sum()
    both = np.concatenate([values, np.broadcast_to(mean, values.shape)], axis=-1)
    hidden = np.maximum(both @ filters.weights[-2] + filters.biases[-2], 0)
    return hidden @ filters.weights[-1] + filters.biases[-1]


def read_strips(filters: Network, ripple: Ripple, axis: int, count: int = STRIPS) -> Readings:
    """Supposing that ``axis`` is the slow one, read ``count`` strips in each orientation that contains it."""
    readings = []
    for normal in sorted({0, 1, 2} - {axis}):
        axes = (normal, axis, 3 - axis - normal)
        lengths = ripple.inside.transpose(axes).sum(axis=1, dtype=np.int32)
        readings += [_read_strip(filters, ripple, axes, *place) for place in _places(lengths, count)]
    return sum(readings[1:], readings[0])


def _places(lengths: np.ndarray, count: int) -> list[Pair]:
    """Slices and columns that share the brain evenly, given its length along each (slice, column)."""
    filled = np.cumsum(lengths.sum(axis=1))
    places = []
    for number, index in enumerate(np.searchsorted(filled, (np.arange(count) + 0.5) / count * filled[-1])):
        across = np.cumsum(lengths[index])
        places.append((int(index), int(np.searchsorted(across, (0.14, 0.5, 0.86)[number % 3] * across[-1]))))
    return places


def _read_strip(filters: Network, ripple: Ripple, axes: tuple[int, ...], index: int, middle: int) -> Readings:
    inside = ripple.inside.transpose(axes)[index]
    left = middle - COLUMNS // 2
    rows = np.flatnonzero(inside[:, max(left, 0) : left + COLUMNS].any(axis=1)).tolist()
    top, shape = rows[0] - 1, (((rows[-1] - rows[0]) // CELL[0] + 2) * CELL[0], COLUMNS)
    image = window(ripple.image.transpose(axes), (index - 1, top, left), (3, *shape))
    inside = window(inside, (top, left), shape)
    shares = cell_means(inside)
    answers = run_filters(filters, filter_inputs(image, inside, ripple.spacing[axes[1]]), shares)
    row, column = np.nonzero(shares)
    voxels = np.c_[np.full(len(row), index), (np.c_[row, column] + 0.5) * CELL + (top, left)].astype(int)
    voxels = np.clip(voxels[:, np.argsort(axes)], 0, np.subtract(ripple.inside.shape, 1))
    return Readings(voxels, shares[row, column], *answers[row, column].T)
