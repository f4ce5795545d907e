"""The published DHoGM features, as a plain reading of the paper in NumPy."""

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
