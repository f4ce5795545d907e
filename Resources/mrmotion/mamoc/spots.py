"""Limits on what a network may do to small spots.

One trained for the least error fades a faint spot, and hides disease. One trained to keep lesions may
instead deepen a chance mark into one.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from mrmotion.measures.dots import Dots
from mrmotion.scans.geometry import bounding_box, smooth

# A spot counts from the first to the second of these depths, as fractions of white matter. A 3 mm lesion that
# is 15% darker has a depth of 0.08.
DEPTHS = (0.015, 0.035)
# The white matter round a spot is read this many millimetres away.
REACH = 3.0
# How far that lesion stands out from its surroundings.
PLAIN = 0.08
# A spot with up to the first share of that in the scan may reach the second. Any plainer soon has no limit.
HINT, CEILING, STEEPNESS = 0.5, 0.9, 20
# A dot over this height, three quarters of a 2 mm lesion of 10%, may be at most so many times the scan's own.
FAINT, GROWTH = 0.045, 2.0
# Round one that is higher, the change is weakened over a ball that holds its shell and fades out beyond.
PATCH = 6
BALL = np.exp(-((np.linalg.norm(np.indices([2 * PATCH + 1] * 3) - PATCH, axis=0) / 4.5) ** 4))
# Weakening can leave a dot just too high, or raise a neighbour.
ROUNDS = 4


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


def without_new_dots(image: np.ndarray, change: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """The change, weakened round each dot of any tissue that it would make far plainer than the scan shows.

    This also leaves a true lesion faint if motion had hidden it, so it is for scans that are too damaged for
    a network to tell the two apart.
    """
    box, change = bounding_box(brain, PATCH), change.copy()
    scan, left = image[box], change[box]
    shown, inside, core = Dots(scan), np.zeros(scan.shape, bool), (slice(PATCH, -PATCH),) * 3
    inside[core] = brain[box][core]
    for _ in range(ROUNDS):
        if not (new := list(_new_dots(Dots(scan + left), shown, inside))):
            break
        for place, share in new:
            patch = (slice(at - PATCH, at + PATCH + 1) for at in np.unravel_index(place, left.shape))
            left[*patch] *= 1 - share * BALL
    return change


def _new_dots(drawn: Dots, shown: Dots, inside: np.ndarray) -> Iterator[tuple[int, float]]:
    """The place of each dot that is too high, and the share of the change that must go to lower it enough."""
    for sign, places in drawn.find(inside, FAINT).items():
        after, before = drawn.heights(places, sign), shown.highest_near(places, sign)
        limits = np.maximum(FAINT, GROWTH * before)
        new = after > limits
        yield from zip(places[new], (after - 0.9 * limits)[new] / (after - before)[new], strict=True)
