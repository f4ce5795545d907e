"""Where a scan's scale begins. Every measure of motion takes no signal to be zero."""

import numpy as np
from scipy import ndimage

from mrmotion.scans.scan import Scan

# Shares of the scan's range. Interpolation leaves air a little under zero, and noise keeps it a little over.
_UNDER, _OVER = 0.02, 0.05
# Tissue this far under the background shows that the background was filled in after the scale was shifted.
_REFILLED = 0.2
_SAMPLE = np.s_[::4, ::4, ::4]


def black_level(scan: Scan) -> float:
    """The value of no signal: 0, unless the scale was shifted, as by z-scoring or to run from -1 to 1.

    >>> ramp = np.indices((20, 20, 20)).sum(axis=0).clip(20, 40) * 25.0 - 500
    >>> [black_level(Scan(ramp + shift, np.eye(4))) for shift in (0, 3, -200, 1000)]
    [0.0, 0.0, -200.0, 1000.0]
    """
    darkest, air, bright = np.percentile(scan.voxels[_SAMPLE], [0.1, 5, 99]).tolist()
    if not (span := bright - darkest) or _is_padded(scan):
        return 0.0
    if darkest > _OVER * span or darkest < min(air, 0) - _REFILLED * span:
        return darkest
    return air if air < -_UNDER * span else 0.0


def from_black(scan: Scan) -> Scan:
    """The scan with its `black_level` at zero. So is what was padded, stripped or defaced."""
    if _is_padded(scan):
        return scan.with_voxels(scan.voxels.clip(min=0))
    if not (black := black_level(scan)):
        return scan
    zero = scan.voxels == 0
    # A lone zero is only a value that the shifted scale passes through.
    blank = zero & ndimage.maximum_filter(ndimage.minimum_filter(zero, 3), 7)
    return scan.with_voxels(np.where(blank, 0, scan.voxels - np.float32(black)))


def _is_padded(scan: Scan) -> bool:
    """A single negative value, such as -1024, marks where there is no image, and shifts nothing."""
    sample = scan.voxels[_SAMPLE]
    return np.unique(sample[sample < 0]).size == 1
