"""Common image-quality metrics, each signed so that a higher value means more motion."""

import numpy as np
from scipy import ndimage
from skimage.feature import canny
from skimage.filters import threshold_multiotsu

from mrmotion.measures.ripple import erode
from mrmotion.scans.geometry import bounding_box
from mrmotion.scans.head import Head

EDGE_SLICES = 16


def baseline_scores(head: Head) -> dict[str, float]:
    box = bounding_box(head.mask, 2)
    image, inside = head.scan.voxels[box] / np.float32(head.white_matter), erode(erode(head.mask[box]))
    return {
        "AES": -average_edge_strength(image, inside),
        "Tenengrad": -tenengrad(image, inside),
        "CJV": joint_variation(image[inside]),
    }


def average_edge_strength(image: np.ndarray, inside: np.ndarray) -> float:
    """The root mean square of the gradient on Canny's edges, averaged over evenly spaced axial slices."""
    strengths = []
    for k in np.linspace(0.15, 0.85, EDGE_SLICES) * image.shape[2]:
        pixels = image[:, :, int(k)]
        edges = canny(pixels) & inside[:, :, int(k)]
        if edges.any():
            squares = ndimage.prewitt(pixels, 0) ** 2 + ndimage.prewitt(pixels, 1) ** 2
            strengths.append(np.sqrt(squares[edges].mean()))
    return float(np.mean(strengths)) if strengths else 0.0


def tenengrad(image: np.ndarray, inside: np.ndarray) -> float:
    """The mean squared gradient in the brain."""
    return float(sum(np.mean(slope[inside] ** 2) for slope in np.gradient(image)))


def joint_variation(values: np.ndarray) -> float:
    """CJV: the spreads of grey and white matter over their contrast, with Otsu's three classes as tissues."""
    values = np.clip(values, 0, 1.4)
    low, high = threshold_multiotsu(values, nbins=128)
    grey, white = values[(values > low) & (values <= high)], values[values > high]
    return float((grey.std() + white.std()) / (white.mean() - grey.mean()))
