"""Whether Correct ever makes a scan worse: random draws of head, grid, motion, noise and later handling.

Usage: python Testing/benchmarks/harm.py DATA moved|severe|orders|still COUNT [FIRST_SEED]

Most moved draws have no noise added. Slight motion leaves the least to gain, and large motion the most to
get wrong. Severe draws have only large motion that spoils nearly every plane. Draws of `orders`
fill k-space in spokes, in rings or at random.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from foreign_motion import MOTIONS, UNPLANAR
from manifest import unseen_paths
from scipy.spatial.transform import Rotation

import mrmotion
from mrmotion.measures.fidelity import Reference, reference_for
from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, crop, fourier_resize, resample
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate
from mrmotion.simulation.spokes import SPOKES

# The kinds of motion to draw from, and the least size in degrees.
ANY = [*MOTIONS, "drift", "tremor", "steps", "mixed"], 0.5
SEVERE = ["walk", "drift", "mixed"], 4
ORDERS = [*UNPLANAR, *(f"{motion} {order}" for motion in ("nods", "mixed") for order in SPOKES)], 1


def resized(scan, spacing):
    shape = np.rint(scan.shape * scan.spacing / spacing).astype(int)
    voxels = np.abs(fourier_resize(scan.voxels.astype("f4"), shape))
    return Scan(voxels, scan.affine @ np.diag([*(scan.shape / shape), 1]))


def regridded(rng, scan, mask):
    """As it is, at coarser voxels, or in thicker slices."""
    coarse = rng.uniform(1.2, 1.5)
    spacing = np.where(
        [False, False, True, np.arange(3) == rng.integers(3)][rng.integers(4)], coarse, scan.spacing
    )
    return resized(scan, spacing), resized(scan.with_voxels(mask), spacing).voxels > 0.5


def handled(rng, handling, scans, mask):
    if handling == "stripped":
        return [scan.with_voxels(scan.voxels * mask) for scan in scans]
    if handling == "tilted":
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(7 * rng.normal(size=3), degrees=True).as_matrix()
        centre = (scans[0].affine @ [*np.divide(mask.shape, 2), 1])[:3]
        turn[:3, 3] = centre - turn[:3, :3] @ centre
        return [resample(scan, scan.shape, turn @ scan.affine) for scan in scans]
    if handling == "interpolated":
        return [resized(scan, np.maximum(0.6 * scan.spacing, 0.7)) for scan in scans]
    return scans


def draw(seed, paths, *, moving, motions=ANY):
    """A scan, the same head held still and with no noise added, and a description."""
    rng, path = np.random.default_rng([2, seed]), paths[seed % len(paths)]
    head = examine(path)
    box = bounding_box(head.mask, (18, 30, 18))
    still, mask = regridded(rng, crop(head.scan, box), head.mask[box])
    motion, axis = rng.choice(motions[0]), int(rng.integers(3))
    size = np.exp(rng.uniform(np.log(motions[1]), np.log(8)))
    if not moving:
        voxels = still.voxels
    elif foreign := (MOTIONS | UNPLANAR).get(motion):
        voxels = foreign(rng, still, size, axis)
    else:
        options = dict(zip(["pattern", "order"], motion.split(), strict=False))
        voxels = simulate(still, seed=seed, severity=size, axis=axis, noise=0, **options).voxels
    level = rng.choice([0, 0, 0.01] if moving else [0, 0.01, 0.02, 0.04])
    handling = rng.choice(["whole", "whole", "stripped", "tilted", "interpolated"])
    noise = np.float32(level * head.white_matter) * rng.standard_normal((2, *still.shape), "f4")
    scan = still.with_voxels(np.hypot(voxels + noise[0], noise[1]))
    words = f"{seed} {path.name}, {still.spacing.round(1)} mm, {handling}, noise {level:.0%}"
    return *handled(
        rng, handling, [scan, still], mask
    ), words + moving * f", {motion} {size:.1f} along {axis}"


def moved_draw(seed, paths, motions=ANY):
    """One scan's PSNR before, its gain with and without aligning the still scan, and if it was left alone."""
    moved, still, words = draw(seed, paths, moving=True, motions=motions)
    result = mrmotion.correct(moved)
    references = [reference_for(result.check.head, still, align=align) for align in (True, False)]
    before = references[0].psnr(moved.voxels)
    gain, unaligned = (each.psnr(result.corrected.voxels) - each.psnr(moved.voxels) for each in references)
    print(
        f"{words}: {result.status}, applied {result.applied:.2f}, before {before:.2f}, gain {gain:+.2f}, "
        f"unaligned {unaligned:+.2f}",
        flush=True,
    )
    return before, gain, unaligned, result.status == "already_fine"


def still_draw(seed, paths):
    """How close a still scan comes back to itself, in decibels."""
    scan, _, words = draw(seed, paths, moving=False)
    result = mrmotion.correct(scan)
    closeness = Reference(scan.voxels, result.check.head.mask).psnr(result.corrected.voxels)
    print(f"{words}: p {result.check.p_motion:.2f}, {closeness:.1f} dB", flush=True)
    return closeness


def summarise_moved(draws):
    before, gains, unaligned, alone = map(np.array, zip(*draws, strict=True))
    for low, high in [(0, 24), (24, 32), (32, np.inf)]:
        group = (before >= low) & (before < high)
        print(f"{low} to {high} dB: {group.sum()} scans, {(group & alone).sum()} left alone")
        if not (group & ~alone).any():
            continue
        for name, made in [("aligned", gains[group & ~alone]), ("unaligned", unaligned[group & ~alone])]:
            print(f"  {name}: gain {made.mean():+.2f}, the least {made.min():+.2f}, {(made < 0).sum()} worse")


def summarise_still(draws):
    print(f"{len(draws)} scans, {np.isinf(draws).sum()} unchanged, {np.less(draws, 45).sum()} under 45 dB")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    heads, brains = (unseen_paths(data, kind) for kind in ("heads/", "brains/"))
    run, summarise = {
        "moved": (moved_draw, summarise_moved),
        "severe": (partial(moved_draw, motions=SEVERE), summarise_moved),
        "orders": (partial(moved_draw, motions=ORDERS), summarise_moved),
        "still": (still_draw, summarise_still),
    }[sys.argv[2]]
    count, first = map(int, [*sys.argv[3:], 0][:2])
    with ProcessPoolExecutor(initializer=torch.set_num_threads, initargs=[1]) as pool:
        summarise(list(pool.map(partial(run, paths=3 * heads + brains), range(first, first + count))))
