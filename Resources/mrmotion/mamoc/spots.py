"""Limits on what a network may do to small spots in white matter.

One trained for the least error fades a faint spot, and hides disease. One trained to keep lesions may
instead deepen a chance mark into one.
"""

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import smooth

# A spot counts from the first to the second of these depths, as fractions of white matter. A 3 mm lesion that
# is 15% darker has a depth of 0.08.
DEPTHS = (0.015, 0.035)
# The white matter round a spot is read this many millimetres away.
REACH = 3.0
# How far that lesion stands out from its surroundings.
PLAIN = 0.08
# A spot with up to the first share of that in the scan may reach the second. Any plainer soon has no limit.
HINT, CEILING, STEEPNESS = 0.5, 0.9, 20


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


def without_new_spots(image: np.ndarray, change: np.ndarray, brain: np.ndarray, spacing: float) -> np.ndarray:
    """The change, weakened where it would draw a spot in white matter that the scan barely shows."""
    near = [smooth(each, 1 / spacing) for each in (image, image + change)]
    wide = [smooth(each, np.sqrt(REACH**2 - 1) / spacing) for each in near]
    before, after = ((a - b) / np.float32(PLAIN) for a, b in zip(near, wide, strict=True))
    limit = CEILING + STEEPNESS * (np.abs(before) - HINT).clip(min=0)
    new = (np.abs(after) > limit) & brain & (wide[1] > 0.85) & (ndimage.minimum_filter(near[1], 3) > 0.75)
    excess = np.zeros_like(change)
    excess[new] = (np.abs(after[new]) - limit[new]) / np.abs(after[new] - before[new])
    return change * (1 - smooth(ndimage.maximum_filter(excess, 3), 0.6 / spacing))
