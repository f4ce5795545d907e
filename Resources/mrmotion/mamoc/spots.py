"""Keeping the contrast of small lesions.

A network that is unsure of a faint spot fades it, which lowers its mean error and hides disease.
"""

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import smooth

# A spot counts from the first to the second of these depths, as fractions of white matter. A 3 mm lesion that
# is 15% darker has a depth of 0.08.
DEPTHS = (0.015, 0.035)
# The white matter round a spot is read this many millimetres away.
REACH = 3.0


def sparing_spots(image: np.ndarray, change: np.ndarray, brain: np.ndarray, spacing: float) -> np.ndarray:
    """The change, less its brightening of small dark spots in white matter, which is near 1.

    A spot is darker than its surroundings in all six directions, unlike a ripple or a fold of cortex.
    """
    halfway = smooth(image + change / 2, 1 / spacing)
    reach = max(round(REACH / spacing), 2)
    ends = np.abs(np.indices([2 * reach + 1] * 3) - reach)
    around = ndimage.minimum_filter(
        halfway, footprint=(ends.max(axis=0) == reach) & (ends.sum(axis=0) == reach)
    )
    depth = (around - halfway) * (brain & (around > 0.75))
    spots = ndimage.maximum_filter(np.interp(depth, DEPTHS, [0, 1]).astype(np.float32), 3)
    # Smoothing keeps the noise out of what is put back, and takes a third off a small spot.
    return change - 1.5 * smooth(spots, 0.6 / spacing) * smooth(change, 0.8 / spacing).clip(min=0)
