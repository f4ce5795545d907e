"""Telling a slight shift of the whole brain from a change to it."""

import numpy as np

# The fit reads one in so many of the brain's voxels.
SPARSENESS = 11


def rigid_part(change: np.ndarray, image: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """As much of a change as shifting and turning the image, by a fraction of a voxel, would make.

    >>> image = np.sin(np.indices((12, 12, 12), np.float32) ** 2 / 20).sum(axis=0)
    >>> shift = 0.1 * np.gradient(image, axis=1)
    >>> np.allclose(rigid_part(shift, image, image < 9), shift, atol=1e-4)
    True
    """
    gradients = np.gradient(image)
    places = [each.astype(np.float32) for each in np.ogrid[tuple(slice(-n / 2, n / 2) for n in image.shape)]]
    some = np.unravel_index(np.flatnonzero(brain)[::SPARSENESS], image.shape)
    slopes = np.stack([gradient[some] for gradient in gradients], axis=1)
    arms = np.stack([place.ravel()[index] for place, index in zip(places, some, strict=True)], axis=1)
    design = np.hstack([slopes, np.cross(arms, slopes)])
    shift, turn = np.linalg.lstsq(design, change[some], rcond=None)[0].reshape(2, 3)
    for axis, gradient in enumerate(gradients):
        gradient *= shift[axis] + turn[axis - 2] * places[axis - 1] - turn[axis - 1] * places[axis - 2]
    return gradients[0] + gradients[1] + gradients[2]
