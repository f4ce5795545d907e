"""How noisy a scan is."""

from itertools import product

import numpy as np

from mrmotion.scans.geometry import bounding_box, smooth
from mrmotion.scans.head import Head

SAMPLES = 60_000


def grain(image: np.ndarray, brain: np.ndarray, sigma: float) -> float:
    """The usual size of what a blur of ``sigma`` voxels takes from white matter: noise and fine anatomy."""
    blurred = smooth(image, sigma)
    white_matter = brain & (blurred > np.percentile(blurred[brain], 65))
    return 1.48 * float(np.median(np.abs(image - blurred)[white_matter]))


def noise_level(head: Head) -> float:
    """The noise's standard deviation in white matter, as a fraction of white matter's intensity.

    It is the spread of a checkerboard sum over cubes of eight voxels, which cancels anatomy and the ripples
    of motion. Smoothing and resampling hide some noise from it, as they do from the eye.
    """
    box = bounding_box(head.mask, 0)
    voxels, mask = head.scan.voxels[box], head.mask[box][:-1, :-1, :-1]
    inside = np.flatnonzero(mask)
    if not inside.size:
        return 0.0
    i, j, k = np.unravel_index(inside[:: max(inside.size // SAMPLES, 1)], mask.shape)
    corners = np.array(list(product((0, 1), repeat=3)))
    cubes = np.array([voxels[i + a, j + b, k + c] for a, b, c in corners]) / head.white_matter
    brightness = cubes.mean(axis=0)
    sums = ((-1.0) ** corners.sum(axis=1) @ cubes)[brightness >= np.percentile(brightness, 65)]
    # Vessels and edges make outliers, and a median would move in the steps of 8-bit scans.
    limit = 4 * np.percentile(np.abs(sums), 75)
    return float(np.sqrt(np.mean(sums[np.abs(sums) <= limit] ** 2) / 8))
