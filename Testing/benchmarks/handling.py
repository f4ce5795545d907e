"""Whether real scans keep their verdicts through what pipelines do to them: figures of docs/check.md.

Usage: python Testing/benchmarks/handling.py DATA

The scans are those near 1 mm that the check was not fitted to.
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from manifest import listed_scans
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.restoration import denoise_nl_means

sys.path.insert(0, str(Path(__file__).parents[1]))

import mrmotion
from altered_heads import defaced, level, stripped
from mrmotion.scans.geometry import resample


def turned(scan, mask, *, degrees):
    """About the brain's centre, and resampled linearly."""
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    centre = (scan.affine @ [*ndimage.center_of_mass(mask), 1])[:3]
    turn[:3, 3] = centre - turn[:3, :3] @ centre
    return scan.with_voxels(resample(scan, scan.shape, turn @ scan.affine, order=1).voxels)


def denoised(scan, mask):
    return scan.with_voxels(denoise_nl_means(level(scan, mask), patch_size=3, patch_distance=2, h=0.02))


USUAL = [
    partial(turned, degrees=[12, -4, 6]),
    lambda scan, mask: scan.with_voxels(scan.voxels[::-1]),
    lambda scan, mask: scan.with_voxels(scan.voxels * np.float32(0.013)),
    lambda scan, mask: defaced(scan, mask)[0],
    lambda scan, mask: stripped(scan, mask)[0],
]
STEEP = [partial(turned, degrees=[pitch, 0, 0]) for pitch in (-42, -30, 25, 37)]
KINDS = {
    "heads": {"usual": USUAL, "steep": STEEP},
    "mr-art": {"usual": USUAL, "steep": STEEP, "denoised": [denoised]},
    "ringing": {"usual": USUAL, "denoised": [denoised]},
    "brains": {"steep": STEEP},
}


if __name__ == "__main__":
    data, changes = Path(sys.argv[1]), defaultdict(list)
    rows = [row for row in listed_scans(data) if row["use"] != "train"]
    for row in rows:
        folder = row["path"].split("/")[0]
        if folder not in KINDS or "derivatives" in row["path"]:
            continue
        before = mrmotion.check(data / row["path"])
        group = folder + ", at rest" * ("acq-standard" in row["path"])
        for kind, handlings in KINDS[folder].items():
            after = [mrmotion.check(each(before.head.scan, before.head.mask)).p_motion for each in handlings]
            print(row["path"], f"{before.p_motion:.2f}, {kind}:", np.round(after, 2), flush=True)
            changes[group, kind] += [(before.p_motion, each) for each in after]
    for name, pairs in changes.items():
        before, after = np.array(pairs).T
        kept, most = np.sum((before < 0.5) == (after < 0.5)), np.abs(after - before).max()
        print(f"{name}: {kept} of {len(pairs)} verdicts kept, and p_motion moves by up to {most:.2f}")
