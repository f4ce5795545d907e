"""Whether real scans keep their verdicts through what pipelines do to them: figures of docs/check.md.

Usage: python Testing/benchmarks/handling.py DATA

The usual handlings are tried on the scans near 1 mm that the check was not fitted to. Steep pitches are
tried on those of adults.
"""

import csv
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

sys.path.insert(0, str(Path(__file__).parents[1]))

import mrmotion
from altered_heads import defaced, stripped
from mrmotion.scans.geometry import resample


def turned(scan, mask, *, degrees):
    """About the brain's centre, and resampled linearly."""
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    centre = (scan.affine @ [*ndimage.center_of_mass(mask), 1])[:3]
    turn[:3, 3] = centre - turn[:3, :3] @ centre
    return scan.with_voxels(resample(scan, scan.shape, turn @ scan.affine, order=1).voxels)


USUAL = [
    partial(turned, degrees=[12, -4, 6]),
    lambda scan, mask: scan.with_voxels(scan.voxels[::-1]),
    lambda scan, mask: scan.with_voxels(scan.voxels * np.float32(0.013)),
    lambda scan, mask: defaced(scan, mask)[0],
    lambda scan, mask: stripped(scan, mask)[0],
]
STEEP = [partial(turned, degrees=[pitch, 0, 0]) for pitch in (-42, -30, 25, 37)]


def group(row):
    folder = row["path"].split("/")[0]
    return f"{folder}, {row['note'].split(';')[0]}" if folder == "mr-art" else folder


if __name__ == "__main__":
    data, changes = Path(sys.argv[1]), defaultdict(list)
    with (data / "manifest.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["use"] != "train"]
    for row in rows:
        if not row["path"].startswith(("heads/", "mr-art/sub", "ringing/", "brains/")):
            continue
        before = mrmotion.check(data / row["path"])
        kinds = {"usual": USUAL * (group(row) != "brains"), "steep": STEEP * (group(row) != "ringing")}
        for kind, handlings in kinds.items():
            after = [mrmotion.check(each(before.head.scan, before.head.mask)).p_motion for each in handlings]
            print(row["path"], f"{before.p_motion:.2f}, {kind}:", np.round(after, 2), flush=True)
            changes[group(row), kind] += [(before.p_motion, each) for each in after]
    for name, pairs in changes.items():
        if pairs:
            before, after = np.array(pairs).T
            kept, most = np.sum((before < 0.5) == (after < 0.5)), np.abs(after - before).max()
            print(*name, f"{kept} of {len(pairs)} verdicts kept, and p_motion moves by up to {most:.2f}")
