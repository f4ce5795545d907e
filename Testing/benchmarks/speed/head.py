"""The head that is timed: the moved sample in a scanner's field of view, in 16 bits, with noisy air."""

import numpy as np

from benchmarks.speed.timing import HEAD
from mrmotion import Scan, load_scan, samples, save_scan
from mrmotion.scans.geometry import resample, to_ras

FIELD_OF_VIEW_MM = (176, 256, 256)


def head_at(spacing):
    scan = to_ras(load_scan(samples.MOVED))
    shape, affine = np.rint(np.divide(FIELD_OF_VIEW_MM, spacing)).astype(int), np.diag([*[spacing] * 3, 1.0])
    affine[:3, 3] = (scan.affine @ [*np.divide(scan.shape, 2), 1])[:3] - np.divide(FIELD_OF_VIEW_MM, 2)
    voxels, rng = resample(scan, shape, affine).voxels, np.random.default_rng(0)
    for plane in voxels:
        plane[...] = 4 * (plane + np.abs(rng.normal(0, 1.5, plane.shape)))
    return Scan(voxels.astype(np.int16), affine)


if __name__ == "__main__":
    save_scan(head_at(1), HEAD)
