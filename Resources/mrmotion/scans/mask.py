"""The brain mask."""

import numpy as np
from scipy import ndimage

from mrmotion.scans.geometry import resample
from mrmotion.scans.scan import Scan


def brain_mask(scan: Scan) -> np.ndarray:
    """The brain, as a boolean array on the scan's grid."""
    steps = 2 / scan.spacing
    small = resample(scan, (scan.shape / steps).astype(int), scan.affine @ np.diag([*steps, 1]))
    values = ndimage.gaussian_filter(small.voxels, 0.5)
    head = ndimage.distance_transform_edt(np.pad(ndimage.binary_fill_holes(values > values.mean()), 1))
    white = np.percentile(values[head[1:-1, 1:-1, 1:-1] > 0.6 * head.max()], 75)
    tissue = (values > 0.52 * white) & (values < 1.35 * white)
    labels, _ = ndimage.label(ndimage.distance_transform_edt(tissue) > 2.3)
    core = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    grown = ndimage.binary_fill_holes(ndimage.distance_transform_edt(~core) < 6.5)
    brain = ndimage.distance_transform_edt(grown) > 3
    return resample(small.with_voxels(brain), scan.shape, scan.affine).voxels > 0.5
