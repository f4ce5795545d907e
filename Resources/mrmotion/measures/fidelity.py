"""How close a scan is to the same head held still."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import bounding_box, smooth
from mrmotion.scans.head import Head
from mrmotion.scans.registration import align_rigidly
from mrmotion.scans.scan import Scan

RIM = 3
# Brightness that varies more slowly than over this many millimetres is bias field, not artifact.
BIAS_SCALE = 12.0


@dataclass(frozen=True, eq=False)
class Reference:
    """A still scan's voxels and the brain, on the grid of the scan to be judged.

    Only the brain less a rim of three voxels counts, and the peak is the still brain's 99th percentile.

    >>> still = np.full((9, 9, 9), 100.0)
    >>> round(Reference(still, still > 0).psnr(still + 1))
    40
    """

    still: np.ndarray
    brain: np.ndarray

    @cached_property
    def inside(self) -> np.ndarray:
        return ndimage.binary_erosion(self.brain, iterations=RIM)

    @cached_property
    def peak(self) -> float:
        return float(np.percentile(self.still[self.brain], 99))

    def psnr(self, voxels: np.ndarray) -> float:
        """In decibels; infinite for the still scan itself."""
        error = float(np.mean(np.square(voxels[self.inside] - self.still[self.inside])))
        return float(10 * np.log10(self.peak**2 / error)) if error else np.inf

    def best_blur(self, voxels: np.ndarray) -> float:
        """The PSNR of the best Gaussian blur, chosen with hindsight: the least a repair must beat."""
        return max(self.blurs(voxels).values())

    def blurs(self, voxels: np.ndarray) -> dict[float, float]:
        """The PSNR after Gaussian blurs, by their width in voxels."""
        box = bounding_box(self.brain, 4)
        cropped = Reference(self.still[box], self.brain[box])
        return {
            float(sigma): cropped.psnr(smooth(voxels[box], sigma)) for sigma in np.arange(0.2, 1.01, 0.05)
        }


def reference_for(moved: Head, still: Scan, *, align: bool = True) -> Reference:
    """Lay a still scan onto a moved one of the same person, and match their smooth brightness."""
    voxels = align_rigidly(still, moved.scan, moved.mask).voxels if align else still.voxels
    sigma = BIAS_SCALE / float(moved.scan.spacing.mean())
    wanted, present = (smooth(each * moved.mask, sigma) for each in (moved.scan.voxels, voxels))
    # Far from the brain both sums vanish, and the ratio falls back on that of the whole brain.
    little = 1e-4 * present.max()
    ratio = (wanted + little * wanted.sum() / present.sum()) / (present + little)
    return Reference(voxels * ratio, moved.mask)
