"""How well the check's regions follow the true error of simulated motion: the figures of docs/check.md.

Usage: python Testing/benchmarks/motion_map.py SCAN...

Each still scan is given eight draws of motion, and those that fill k-space in planes count. An error belongs
to the region whose centre is nearest.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import percentileofscore, spearmanr

from mrmotion.dhogm.check import check_head
from mrmotion.scans.head import examine
from mrmotion.training.dhogm_cases import cases_of
from mrmotion.training.ratings import Rating

rows = []
for path in map(Path, sys.argv[1:]):
    cases = list(cases_of(Rating(path.name, 1, path.name, ""), examine(path), 8))
    for case in cases[1::3]:  # moved, and not varied
        result = check_head(case.head)
        if case.truth.score < 2 or case.truth.order != "planes" or result.verdict == "good":
            continue
        nearest = KDTree([region.centre for region in result.regions]).query(case.damage.points)[1]
        errors = np.sqrt(np.bincount(nearest, case.damage.errors**2) / np.bincount(nearest))
        correlation = spearmanr([region.score for region in result.regions], errors).statistic
        top, contrast = percentileofscore(errors, errors[0]), errors[:8].mean() / errors[-8:].mean()
        rows.append((correlation, top, contrast, result.encoding.axis == case.axis))

correlation, top, contrast, _ = np.nanmedian(rows, axis=0)
print(f"{len(rows)} cases called poor, with the right axis in {sum(row[-1] for row in rows)}. Medians:")
print(f"rank correlation {correlation:.2f}, top region's percentile {top:.0f}, top to bottom {contrast:.2f}")
