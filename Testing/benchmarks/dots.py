"""Dots: spots that are rounded off on every side, as a small lesion is and the crest of a ripple is not."""

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import smooth

# A dot stands out this far from nine tenths of a shell round it, about as a lesion of 2 mm and 10% does.
PLAIN = 0.06
CUBE = np.argwhere(np.ones((7, 7, 7))) - 3
SHELL = CUBE[np.abs(np.linalg.norm(CUBE, axis=1) - 2.85) < 0.35]
NEIGHBOURS = CUBE[np.abs(CUBE).max(axis=1) <= 1]


def heights(image, places):
    shells = image[*(places[:, None] + SHELL).T]
    return image[*places.T] - np.percentile(shells, 90, axis=0)


def highest_near(image, places):
    return np.max([heights(image, places + step) for step in NEIGHBOURS], axis=0)


def false_dots(image, still, inside):
    """The places of bright dots where the still scan has under a third of one."""
    peaks = image - smooth(image, 2.0)
    places = np.argwhere(inside & (peaks == ndimage.maximum_filter(peaks, 3)) & (peaks > 0.6 * PLAIN))
    return places[(heights(image, places) > PLAIN) & (highest_near(still, places) < PLAIN / 3)]


def count_dots(still, moved, corrected, head):
    """For bright and for dark: the false ones when moved, when corrected, and those of them that are new."""
    inside = ndimage.binary_erosion(head.mask, iterations=4)
    images = np.array([smooth(scan.voxels / head.white_matter, 0.7) for scan in (still, moved, corrected)])
    counts = {}
    for name, (true, before, after) in {"bright": images, "dark": -images}.items():
        left = false_dots(after, true, inside)
        new = np.count_nonzero(highest_near(before, left) < PLAIN / 2)
        counts[name] = len(false_dots(before, true, inside)), len(left), int(new)
    return counts
