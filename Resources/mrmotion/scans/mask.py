"""The brain mask."""

import numpy as np

from mrmotion.scans.geometry import bounding_box, crop, orient_like, resample, to_ras
from mrmotion.scans.io import ScanLike, load_scan
from mrmotion.scans.scan import Scan
from mrmotion.scans.survey import Survey, survey

# Zeros no deeper than this are where stripping or defacing cut; deeper ones are dark fluid.
_CUT_DEPTH_MM = 4.0


def brain_mask(scan: ScanLike) -> np.ndarray:
    """The brain with the fluid in its sulci, as a boolean array on the scan's grid. Empty if there is none."""
    source = load_scan(scan)
    ras = to_ras(source)
    return orient_like(ras.with_voxels(draw_mask(ras, survey(ras))), source).voxels


def draw_mask(scan: Scan, found: Survey) -> np.ndarray:
    """Bring the surveyed surface to the scan's own grid."""
    mask = np.zeros(scan.shape, bool)
    if not found.brain.any():
        return mask
    corners = np.array([[side.start - 1, side.stop] for side in bounding_box(found.brain)] + [[1, 1]])
    limits = np.linalg.solve(scan.affine, found.coarse.affine @ corners)[:3]
    box = tuple(slice(max(int(low), 0), int(high) + 2) for low, high in limits)
    part = crop(scan, box)
    # One more voxel all round, so that a brain at the edge of the field of view does not fade out.
    shift = np.eye(4)
    shift[:3, 3] = -1
    padded = Scan(np.pad(found.depth, 1, mode="edge"), found.coarse.affine @ shift)
    depth = resample(padded, part.shape, part.affine).voxels
    mask[box] = (depth > _CUT_DEPTH_MM) | ((depth > 0) & (part.voxels != 0))
    return mask
