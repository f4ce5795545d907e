"""The one gate that both methods pass: a 3D T1w brain, and its mask."""

from dataclasses import dataclass

import numpy as np

from mrmotion.scans.geometry import resample, to_ras
from mrmotion.scans.io import ScanLike, load_scan
from mrmotion.scans.mask import brain_mask
from mrmotion.scans.scan import Scan


@dataclass(frozen=True, eq=False)
class Head:
    """A scan that can be judged.

    ``scan`` has the native voxels in RAS axis order, and ``mask`` is the brain on that grid.
    ``white_matter`` is the typical intensity of white matter. ``source`` is the scan in its own axis order.
    """

    scan: Scan
    mask: np.ndarray
    white_matter: float
    source: Scan


def examine(scan: ScanLike, *, mask: ScanLike | None = None, force: bool = False) -> Head:
    """Find the brain. ``mask`` replaces ours: a file, an image, or an array on the scan's grid."""
    source = load_scan(scan)
    ras = to_ras(source)
    if mask is None:
        brain = brain_mask(ras)
    else:
        given = to_ras(source.with_voxels(mask) if isinstance(mask, np.ndarray) else load_scan(mask))
        brain = resample(given, ras.shape, ras.affine, order=0).voxels > 0
    return Head(ras, brain, float(np.percentile(ras.voxels[brain][::7], 80)), source)
