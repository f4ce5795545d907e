"""Wedges of damaged k-space, as motion leaves them in a scan whose shots run through the centre like spokes.

In a still head, the ripple keeps in phase with the anatomy's curvature in every direction. A wedge that was
read in another pose is out of phase with the edges that the others draw.
"""

import numpy as np
from scipy import ndimage

from mrmotion.measures.ripple import ALIASED, CONJUGATE, Ripple

WEDGES = 120
# Each wedge is compared with so many round it.
NEIGHBOURS = 21
# In cycles per mm: the edges of the rings about the readout, and the thickness of three layers along it.
RINGS = np.array([0.04, 0.08, 0.14, 0.22, 0.32, 0.45])
LAYER = 0.1


def wedge_scores(ripple: Ripple) -> np.ndarray:
    """For each axis as the readout: how far the wedges' phases stray. A still head scores about 0.6."""
    # Where the brain fills only part of the box, neighbouring terms repeat each other.
    filled = np.count_nonzero(ripple.inside) / np.prod(ripple.padded)
    return np.sqrt(filled) * np.array([_score(_summed(ripple, axis)) for axis in range(3)])


def _summed(ripple: Ripple, axis: int) -> np.ndarray:
    """The ripple's `products`: (wedge, ring, layer, product)."""
    products = ripple.products
    layers = np.rint(ripple.frequencies[axis].ravel() / LAYER) == np.array([[-1], [0], [1]])
    layered = layers.astype(np.float32) @ products.reshape(*products.shape[: axis + 1], -1)
    layered = np.moveaxis(layered.reshape(*layered.shape[:-1], *products.shape[axis + 1 :]), axis, 2)

    others = [each for each in range(3) if each != axis]
    first, second = np.meshgrid(*(ripple.frequencies[each].ravel() for each in others), indexing="ij")
    wedge = np.rint(np.arctan2(second, first) / (2 * np.pi) * WEDGES).astype(int) % WEDGES
    ring = np.searchsorted(RINGS, np.hypot(first, second))
    ring[(np.abs([first, second]) * ripple.spacing[others, None, None] > ALIASED).any(axis=0)] = 0
    sums = np.zeros((WEDGES, RINGS.size + 1, *layered.shape[2:]), np.float32)
    np.add.at(sums, (wedge, ring), layered)
    sums = sums[:, 1:-1]
    return sums + np.roll(sums[:, :, ::-1], WEDGES // 2, axis=0) * CONJUGATE


def _score(sums: np.ndarray) -> float:
    _, anatomy, _, shifted, count = np.moveaxis(sums, -1, 0)
    around = ndimage.convolve1d(sums, np.ones(NEIGHBOURS), axis=0, mode="wrap") + 1e-12
    power, curvature, in_phase, usual, terms = np.moveaxis(around, -1, 0)
    unexplained = np.maximum(power - (in_phase**2 + usual**2) / curvature, 1e-12) / terms
    strays = (shifted - anatomy * usual / curvature) / np.sqrt(unexplained * anatomy + 1e-12)
    # One pose displaces all of a wedge's rings the same way.
    return float(np.sqrt(np.sum(strays.sum(axis=1) ** 2) / max(np.count_nonzero(count), 1)))
