"""Age and disease, painted into a healthy slab, so that the filters do not take them for motion."""

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import smooth


def sicken(rng: np.random.Generator, image: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """Some of the changes below, on an image whose white matter is near 1."""
    for change, chance in ((_white_matter_disease, 0.25), (_atrophy, 0.2), (_mass, 0.15), (_vessels, 0.2)):
        if rng.random() < chance:
            image = np.where(brain, change(rng, image), image)
    return image


def _patches(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    """A random field of unit deviation, with features of about ``size`` voxels."""
    field = rng.standard_normal([int(n / size) + 3 for n in shape], np.float32)
    for n, cells in zip(shape, field.shape, strict=True):
        distance = np.minimum(np.abs(np.arange(n) / size + 1 - np.arange(cells)[:, None]), 4)
        field = np.tensordot(field, np.exp(-1.3 * distance**2).astype(np.float32), (0, 0))
    return field / field.std()


def _white_matter_disease(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Confluent disease spares the fibres under the cortex, and their bright line looks like ringing."""
    depth = smooth(smooth(image, 0.8) > rng.uniform(0.78, 0.9), rng.uniform(1, 2.5))
    deep = np.clip((depth - np.float32(rng.uniform(0.6, 0.88))) * 7, 0, 1)
    field = _patches(rng, image.shape, rng.uniform(6, 25)) + 0.5 * _patches(rng, image.shape, 3)
    spread = np.clip(np.float32(rng.uniform(0.5, 2)) * (field + np.float32(rng.uniform(-1, 1.5))), 0, 1)
    return image * (1 - np.float32(rng.uniform(0.12, 0.45)) * deep * spread)


def _atrophy(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Wider sulci and thinner gyri, with the image's own grain."""
    soft = smooth(image, 0.7)
    thinned = smooth(ndimage.minimum_filter(soft, 3), 0.5)
    return np.abs(image + np.float32(rng.uniform(0.3, 1)) * (thinned - soft))


def _mass(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """A cavity, an infarct or a tumour, mottled, and at times with a rim that enhances."""
    field = _patches(rng, image.shape, rng.uniform(20, 45)) + 0.12 * _patches(rng, image.shape, 5)
    depth = (field - np.float32(rng.uniform(0.5, 1.3))) * np.float32(rng.uniform(4, 20))
    mottling = np.float32(rng.uniform(0, 0.25)) * _patches(rng, image.shape, rng.uniform(2, 8))
    inside = np.float32(rng.uniform(0.12, 0.8)) * (1 + mottling)
    rim = np.float32(max(rng.uniform(-0.8, 0.8), 0)) * np.clip(1 - np.abs(depth - 1), 0, 1)
    return image + np.clip(depth, 0, 1) * (inside - image) + rim


def _vessels(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Thin curves: bright in the sulci as after contrast, or dark as are perivascular spaces."""
    size = rng.uniform(8, 20)
    distance = sum(_patches(rng, image.shape, size) ** 2 for _ in range(2)) * np.float32(size**2)
    curves = np.exp(-np.minimum(distance / np.float32(rng.uniform(1, 3)), 20))
    if rng.random() < 0.5:
        return image * (1 - np.float32(rng.uniform(0.15, 0.5)) * curves)
    return image + np.float32(rng.uniform(1, 3)) * curves * np.clip(0.75 - image, 0, 1)
