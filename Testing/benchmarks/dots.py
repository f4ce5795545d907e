"""Two counts of false spots, bright or dark and in any tissue.

Each takes the still, moved and corrected images, with white matter near 1. It gives the false spots when
moved, those when corrected, and how many of the latter are new. Correct limits dots, and knows no blobs.
"""

import numpy as np
from scipy import ndimage

from mrmotion.measures.dots import NEIGHBOURS, Dots
from mrmotion.scans.geometry import smooth

PLAIN = 0.06
AXES = np.eye(3, dtype=int)


def count_dots(images, inside):
    """Those as plain as a lesion of 2 mm and 10%, of which the still scan has under a third."""
    true, before, after = map(Dots, images)

    def false(dots):
        found = dots.find(inside, PLAIN).items()
        return {sign: places[true.highest_near(places, sign) < PLAIN / 3] for sign, places in found}

    left = false(after)
    new = [places[before.highest_near(places, sign) < PLAIN / 2] for sign, places in left.items()]
    return [sum(map(len, each)) for each in (false(before).values(), left.values(), new)]


def curvatures(image, places):
    """How sharply the image falls away from each place, in the direction where it does so least."""

    def second_difference(a, b):
        if np.array_equal(a, b):
            return image[*(places + a).T] + image[*(places - a).T] - 2 * image[*places.T]
        return sum(i * j * image[*(places + i * a + j * b).T] for i in (1, -1) for j in (1, -1)) / 4

    return -np.linalg.eigvalsh(np.transpose([[second_difference(a, b) for a in AXES] for b in AXES]))[:, 2]


def count_blobs(images, inside):
    """Those with half the curvature of a 3 mm lesion of 15%, of which the still scan has under a third."""
    lesion = 0.15 * (np.linalg.norm(np.indices((21, 21, 21)) - 10, axis=0) <= 1.6)
    least = curvatures(smooth(lesion, 1.3), np.full((1, 3), 10))[0] / 2

    def near(image, places):
        return np.max([curvatures(image, places + step) for step in NEIGHBOURS], axis=0)

    def false(image, true):
        places = np.argwhere(inside & (ndimage.laplace(image) < -3 * least))
        places = places[curvatures(image, places) > least]
        sizes = curvatures(image, places)
        return places[(sizes >= near(image, places)) & (near(true, places) < sizes / 3)]

    counts = np.zeros(3, int)
    for sign in (1, -1):
        true, before, after = (smooth(sign * image, 1.3) for image in images)
        left = false(after, true)
        counts += len(false(before, true)), len(left), sum(near(before, left) < curvatures(after, left) / 2)
    return counts.tolist()
