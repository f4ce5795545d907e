"""Whether Correct ever makes a scan worse: random draws of head, grid, motion, noise and later handling.

Usage: python Testing/benchmarks/harm.py DATA COUNT

Most draws have no noise added and much of the motion is slight, which leaves the least to gain.
"""

import csv
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from foreign_motion import MOTIONS
from scipy.spatial.transform import Rotation

import mrmotion
from mrmotion.measures.fidelity import reference_for
from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, crop, fourier_resize, resample
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate


def regridded(rng, scan, mask):
    """As it is, at coarser voxels, or in thicker slices."""
    coarse = rng.uniform(1.2, 1.5)
    spacing = np.where(
        [False, False, True, np.arange(3) == rng.integers(3)][rng.integers(4)], coarse, scan.spacing
    )
    shape = np.rint(scan.shape * scan.spacing / spacing).astype(int)
    voxels, mask = (fourier_resize(each.astype("f4"), shape) for each in (scan.voxels, mask))
    return Scan(np.abs(voxels), scan.affine @ np.diag([*(scan.shape / shape), 1])), mask > 0.5


def handled(rng, handling, scans, mask):
    if handling == "stripped":
        return [scan.with_voxels(scan.voxels * mask) for scan in scans]
    if handling == "tilted":
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(7 * rng.normal(size=3), degrees=True).as_matrix()
        centre = (scans[0].affine @ [*np.divide(mask.shape, 2), 1])[:3]
        turn[:3, 3] = centre - turn[:3, :3] @ centre
        return [resample(scan, scan.shape, turn @ scan.affine) for scan in scans]
    return scans


def draw(seed, paths):
    """One scan's PSNR before, its gain, and whether Correct left it alone."""
    rng, path = np.random.default_rng([1, seed]), paths[seed % len(paths)]
    head = examine(path)
    box = bounding_box(head.mask, (18, 30, 18))
    still, mask = regridded(rng, crop(head.scan, box), head.mask[box])
    motion, axis = rng.choice([*MOTIONS, "drift", "tremor", "steps"]), int(rng.integers(3))
    size = np.exp(rng.uniform(np.log(0.5), np.log(4)))
    if motion in MOTIONS:
        voxels = MOTIONS[motion](rng, still, size, axis)
    else:
        voxels = simulate(still, seed=seed, pattern=motion, severity=size, axis=axis, noise=0).voxels
    level, handling = rng.choice([0, 0, 0.01]), rng.choice(["whole", "whole", "stripped", "tilted"])
    noise = np.float32(level * head.white_matter) * rng.standard_normal((2, *still.shape), "f4")
    moved = still.with_voxels(np.hypot(voxels + noise[0], noise[1]))
    moved, still = handled(rng, handling, [moved, still], mask)

    result = mrmotion.correct(moved)
    reference = reference_for(result.check.head, still, align=False)
    before = reference.psnr(moved.voxels)
    gain = reference.psnr(result.corrected.voxels) - before
    print(
        f"{seed} {path.name}, {still.spacing.round(1)} mm, {handling}, {motion} {size:.1f} along {axis}, "
        f"noise {level:.0%}: p {result.check.p_motion:.2f}, applied {result.applied:.2f}, "
        f"before {before:.2f}, gain {gain:+.2f}",
        flush=True,
    )
    return before, gain, result.status == "already_fine"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with (data / "manifest.tsv").open() as file:
        names = [row["path"] for row in csv.DictReader(file, delimiter="\t") if row["use"] == "test"]
    heads, brains = (
        [data / name for name in names if name.startswith(kind)] for kind in ("heads/", "brains/")
    )
    with ProcessPoolExecutor(initializer=torch.set_num_threads, initargs=[1]) as pool:
        draws = pool.map(partial(draw, paths=3 * heads + brains), range(int(sys.argv[2])))
        before, gains, alone = map(np.array, zip(*draws, strict=True))
    for low, high in [(0, 28), (28, 33), (33, np.inf)]:
        group = (before >= low) & (before < high)
        made = gains[group & ~alone]
        print(
            f"{low} to {high} dB: {group.sum()} scans, {(group & alone).sum()} left alone; the others gain "
            f"{made.mean():+.2f}, the least {made.min():+.2f}, and {(made < 0).sum()} are worse"
        )
