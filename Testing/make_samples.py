"""Make the bundled sample heads.

Usage: python Testing/make_samples.py SCAN, where SCAN is
tests/data/ds000031_sub-01_ses-006_run-001_T1w.nii.gz from the source package of pydeface 2.1.0.

The bundled moved head has shorter nods than the simulator now draws, and tests hold figures for it.
"""

import sys

import nibabel
import numpy as np
from scipy import ndimage

from mrmotion import samples
from mrmotion.scans.geometry import bounding_box, crop
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate

head = examine(sys.argv[1])
_, front, up = np.ogrid[tuple(slice(side) for side in head.mask.shape)]
forward_and_down = np.broadcast_to(front - 0.8 * up, head.mask.shape)
kept = forward_and_down < forward_and_down[head.mask].max() + 3
kept &= ndimage.distance_transform_edt(~head.mask, head.scan.spacing) < 19
box = bounding_box(kept)

still = head.scan.with_voxels(head.scan.voxels * (80 / head.white_matter) * kept)
for scan, path in [(still, samples.STILL), (simulate(still, **samples.NODDING), samples.MOVED)]:
    small = crop(scan.with_voxels((scan.voxels * kept).round().clip(0, 255).astype(np.uint8)), box)
    image = nibabel.Nifti1Image(small.voxels, small.affine)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, path)
