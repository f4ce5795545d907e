"""The published DHoGM features, as a plain reading of the paper in NumPy."""

from itertools import product

import numpy as np
from scipy import ndimage


def on_the_grid(voxels, mask):
    """The stripped brain, centred in 192x256x256 zeros."""
    (box,) = ndimage.find_objects(mask.astype(int))
    brain = (voxels.astype(float) * mask)[box]
    grid = np.zeros((192, 256, 256))
    for axis, size in enumerate(grid.shape):
        spare = size - brain.shape[axis]
        if spare < 0:
            brain = brain.take(np.arange(size) - spare // 2, axis)
    grid[
        tuple(slice((g - n) // 2, (g - n) // 2 + n) for g, n in zip(grid.shape, brain.shape, strict=True))
    ] = brain
    return grid


def gradient_magnitude(image, values):
    low, high = np.percentile(values, [1, 99])
    scaled = np.clip((image - low) / (high - low or 1), 0, 1)
    return np.sqrt(sum(slope**2 for slope in np.gradient(scaled)))


def histogram(values):
    """60 bins from the minimum to the maximum; a value on an edge belongs to the bin above it."""
    edges = np.linspace(values.min(), values.max(), 61)
    edges[1:-1] -= 1e-12
    return np.histogram(values, np.maximum(edges, values.min()))[0]


def literal_slice(pixels):
    magnitude = gradient_magnitude(pixels, pixels)
    h = histogram(magnitude)
    return sum(h[n] - h[n - 1] for n in range(2, 6)) / h[1] if h[1] else 0


def literal_cuboid(cuboid):
    if not cuboid.any():
        return np.nan
    magnitude = gradient_magnitude(cuboid, cuboid[cuboid > 0])
    h = histogram(magnitude[magnitude > 0])
    return sum(h[n] - h[n - 1] for n in range(1, 6)) / h[0]


def literal_features(voxels, mask):
    grid = on_the_grid(voxels, mask)
    slices = [
        [literal_slice(np.moveaxis(grid, a, 0)[grid.shape[a] // 2 + n]) for a in range(3)]
        for n in range(-30, 30)
    ]
    starts = product((0, 76, 96), (0, 102, 128), (0, 102, 128))
    cuboids = [literal_cuboid(grid[i : i + 96, j : j + 128, k : k + 128]) for i, j, k in starts]
    return slices, cuboids
