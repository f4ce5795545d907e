"""The brain mask."""

import numpy as np

from mrmotion.scans.geometry import crop, orient_like, to_ras
from mrmotion.scans.io import ScanLike, load_scan
from mrmotion.scans.levels import from_black
from mrmotion.scans.scan import Scan
from mrmotion.scans.survey import Survey, survey

# Zeros no deeper than this are where stripping or defacing cut; deeper ones are dark fluid.
_CUT_DEPTH_MM = 4.0


def brain_mask(scan: ScanLike) -> np.ndarray:
    """The brain with the fluid in its sulci, as booleans on the scan's grid. Empty if there is none."""
    source = load_scan(scan)
    ras = from_black(to_ras(source))
    return orient_like(ras.with_voxels(draw_mask(ras, survey(ras))), source).voxels


def draw_mask(scan: Scan, found: Survey) -> np.ndarray:
    """Bring the surveyed surface to the scan's own grid."""
    mask = np.zeros(scan.shape, bool)
    if not found.brain.any():
        return mask
    box = found.box_on(scan)
    part = crop(scan, box)
    depth = found.depth_on(part)
    mask[box] = (depth > _CUT_DEPTH_MM) | ((depth > 0) & (part.voxels != 0))
    return mask
