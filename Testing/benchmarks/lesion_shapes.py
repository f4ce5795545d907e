"""Whether disease that looks like ringing is taken for it: a table of docs/model-card.md.

Usage: python Testing/benchmarks/lesion_shapes.py DATA [MODEL]

Sheets, rings and streaks are painted into white matter. The check sees each head held still, and Correct sees
it after simulated nods. The share left is of their detail under 5 voxels, which is where ringing lies.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from lesion_kinds import cropped, what_is_left
from manifest import unseen_paths
from scipy import ndimage

import mrmotion
from mrmotion.scans.geometry import smooth

REACH = 13
OFFSETS = np.argwhere(np.ones([2 * REACH + 1] * 3)) - REACH


def rings(rng, offsets):
    distance = np.linalg.norm(offsets, axis=1)
    return np.cos(np.pi * distance / 4.5) ** 2 * (distance < 11.25)


def streak(width):
    def inside(rng, offsets):
        direction = rng.normal(size=3)
        direction /= np.linalg.norm(direction)
        across = np.linalg.norm(np.cross(offsets, direction), axis=1)
        return np.clip(width / 2 + 0.5 - across, 0, 1) * (np.abs(offsets @ direction) < 9)

    return inside


# Each shape, how many are painted, and how much darker they are, as a share of white matter.
SHAPES = {
    "rings 4.5 mm apart": (rings, 2, 0.25),
    "streaks of 2.4 mm": (streak(2.4), 8, 0.2),
    "streaks of 1.2 mm": (streak(1.2), 8, 0.4),
}


def painted(rng, scan, mask, white_matter):
    """What each kind adds: a band under the cortex of the upper left brain, and the shapes elsewhere."""
    white = smooth(mask & (smooth(scan.voxels, 1.0) > 0.83 * white_matter), 1.2) > 0.5
    depth = smooth(ndimage.distance_transform_edt(white, sampling=scan.spacing), 0.7)
    (x, _, z), middle = np.indices(scan.shape, sparse=True), ndimage.center_of_mass(mask)
    banded = (x < middle[0]) & (z > middle[2])
    shares = {"band of 1.8 mm": 0.3 * np.clip(1.4 - np.abs(depth - 3.6), 0, 1) * banded}
    free = (depth > 3) & ~ndimage.maximum_filter(np.broadcast_to(banded, scan.shape), 2 * REACH + 1)
    for name, (shape, count, contrast) in SHAPES.items():
        shares[name] = np.zeros(scan.shape)
        for _ in range(count):
            near = tuple((rng.choice(np.argwhere(free)) + OFFSETS).T)
            shares[name][near] += contrast * shape(rng, OFFSETS * scan.spacing) * white[near]
            free[near] = False
    return {name: (-white_matter * each).astype(np.float32) for name, each in shares.items()}


if __name__ == "__main__":
    data, model, kinds = Path(sys.argv[1]), [*sys.argv[2:], None][0], defaultdict(list)
    for seed, path in enumerate(unseen_paths(data, "heads/"), start=300):
        still, mask, white_matter = cropped(path)
        parts = painted(np.random.default_rng(seed), still, mask, white_matter)
        added = sum(parts.values())
        checks = [mrmotion.check(still.with_voxels(still.voxels + each)) for each in (0, added)]
        print(f"{path.name}, still: p_motion {checks[0].p_motion:.2f}, painted {checks[1].p_motion:.2f}")
        alone = what_is_left(still, added, seed, model)
        for name, part in parts.items():
            detail = part - ndimage.uniform_filter(part, 5)
            kinds[name].append([np.vdot(each, detail) / np.vdot(added, detail) for each in alone])
    for name, shares in kinds.items():
        (moved, corrected), least = np.mean(shares, axis=0), np.min(shares, axis=0)
        print(f"{name}: moved keeps {moved:.0%} ({least[0]:.0%}), corrected {corrected:.0%} ({least[1]:.0%})")
