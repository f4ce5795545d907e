"""How much of each kind of small lesion is left, in white and in grey matter: a table of docs/model-card.md.

Usage: python Testing/benchmarks/lesion_kinds.py DATA [MODEL]

Each head takes the same motion with and without its lesions. Their difference holds the lesions alone, so
the anatomy round one does not enter its contrast.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from manifest import unseen_paths
from scipy import ndimage

import mrmotion
from mrmotion.scans.geometry import bounding_box, crop, smooth
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate

# What each kind adds, as a share of white matter; and the radii in mm.
KINDS = {"dark": -0.15, "bright": 0.15, "enhancing": 0.6}
RADII = {"2 mm": 1.05, "3 and 5 mm": (1.6, 2.5)}
OFFSETS = np.argwhere(np.ones((11, 11, 11))) - 5


def lesions(rng, scan, mask, white_matter):
    """What to add to a scan, and each lesion's group, voxels, surroundings and contrast."""
    level, added, found = smooth(scan.voxels, 1.0) / white_matter, np.zeros(scan.shape, np.float32), []
    distance = np.linalg.norm(OFFSETS * scan.spacing, axis=1)
    for place in 12 * np.argwhere((ndimage.minimum_filter(mask, 9) & (level > 0.5))[::12, ::12, ::12]):
        kind, size = rng.choice(list(KINDS)), rng.choice(list(RADII), p=[0.25, 0.75])
        radius = rng.choice(np.ravel(RADII[size]))
        chosen = distance <= radius, (distance > radius + 1) & (distance <= radius + 3)
        ball, ring = (tuple((place + OFFSETS[each]).T) for each in chosen)
        added[ball] = KINDS[kind] * white_matter
        tissue = "white" if level[ball].mean() > 0.85 else "grey"
        found.append(((size, kind, tissue), ball, ring, KINDS[kind] * white_matter))
    return added, found


def cropped(path):
    """A head cut down to save time, its brain, and the brightness of its white matter."""
    head = examine(path)
    box = bounding_box(head.mask, (18, 30, 18))
    return crop(head.scan, box), head.mask[box], head.white_matter


def what_is_left(still, added, seed, model):
    """What remains of ``added`` after simulated nods, and after their correction."""
    moved = [simulate(still.with_voxels(still.voxels + each), seed=seed, severity=2.5) for each in (added, 0)]
    results = [mrmotion.correct(each, model=model) for each in moved]
    print(f"Draw {seed}: {results[0].status}", flush=True)
    return [sick.voxels - well.voxels for sick, well in (moved, [each.corrected for each in results])]


def shares_left(path, seed, model):
    """Each lesion's group, and the share of its contrast in the moved and in the corrected scan."""
    still, mask, white_matter = cropped(path)
    added, found = lesions(np.random.default_rng(seed), still, mask, white_matter)
    alone = what_is_left(still, added, seed, model)
    for group, ball, ring, contrast in found:
        yield group, [(each[ball].mean() - each[ring].mean()) / contrast for each in alone]


if __name__ == "__main__":
    data, model, groups = Path(sys.argv[1]), [*sys.argv[2:], None][0], defaultdict(list)
    for seed, path in enumerate(unseen_paths(data, "heads/"), start=200):
        for group, shares in shares_left(path, seed, model):
            groups[group].append(shares)
    for group, shares in sorted(groups.items()):
        (moved, corrected), (before, after) = np.mean(shares, axis=0), np.less(shares, 0.7).sum(axis=0)
        print(
            f"{', '.join(group)}: {len(shares)} lesions; moved keeps {moved:.0%}, corrected {corrected:.0%}; "
            f"under 70%: {before} moved, {after} corrected"
        )
