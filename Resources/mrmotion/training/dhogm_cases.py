"""The cases that a check is fitted to and tested on: rated scans, and simulations made from the good ones."""

import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.scans.head import Head, examine
from mrmotion.simulation.spokes import SPOKES
from mrmotion.training.dhogm_motion import PATTERNS, Damage, measure_damage, move, trim
from mrmotion.training.dhogm_scanners import coarsen, vary
from mrmotion.training.ratings import Rating, locate, read_ratings

# In-brain PSNR in dB. MR-ART's scans rated 2 lie at 29 to 33, noise included; those rated 3, under 28.
VISIBLE = 35.0
UNUSABLE = 28.0
SLOW_AXIS_SHARES = (0.2, 0.55, 0.25)


@dataclass(frozen=True)
class Truth:
    """What is known of a case. ``score`` is MR-ART's 1, 2 or 3; 0 for simulated motion too faint to call.

    ``kind`` is ``rated``, ``still`` (a good scan, varied), or a pattern of simulated motion, which
    filled k-space in some ``order``.
    """

    name: str
    person: str
    site: str
    score: int
    kind: str = "rated"
    psnr: float | None = None
    noise: float = 0.0
    blur: float = 0.0
    order: str = ""


@dataclass(frozen=True, eq=False)
class Case:
    """A head to judge. Simulated motion also has its slow phase-encode ``axis`` and its ``damage``."""

    truth: Truth
    head: Head
    axis: int | None = None
    damage: Damage | None = None


def _warn(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def read_cases(
    table: Path,
    root: Path | None,
    draws: int,
    *,
    first: int | None = None,
    report: Callable[[str], None] = _warn,
) -> Iterator[Case]:
    """Each rated scan, then ``draws`` simulations of it if it is good, and among the ``first`` that are.

    Bad scans are reported and skipped.
    """
    files = locate(read_ratings(table), table, root)
    missing = [rating.scan for rating, path in files.items() if path is None]
    if len(missing) == len(files):
        raise MRMotionError(
            f"None of the scans in {table} was found, such as {missing[0]}. Give their folder with --root."
        )
    if missing:
        names = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
        report(f"Skipping {len(missing)} rated scans that were not found: {names}")
    present = [(rating, path) for rating, path in files.items() if path is not None]
    good = 0
    for rating, path in tqdm(present, unit="scan", disable=None):
        try:
            head = examine(path)
        except MRMotionError as error:
            report(f"Skipping {rating.scan}: {error}")
            continue
        good += not rating.poor
        yield from cases_of(rating, head, draws if first is None or good <= first else 0)


def cases_of(rating: Rating, head: Head, draws: int) -> Iterator[Case]:
    """The scan itself; then for each draw a varied still scan, and a moved one both plain and varied."""
    truth = Truth(rating.scan, rating.person, rating.site, rating.score)
    yield Case(truth, head)
    seed = zlib.crc32(rating.name.encode())
    for draw in range(0 if rating.poor else draws):
        rng = np.random.default_rng([seed, draw])
        still = trim(head, 24)
        if draw % 4 == 3 and still.scan.spacing.max() < 1.5:
            still = coarsen(still, rng)
        pattern, axis = PATTERNS[(seed + draw) % len(PATTERNS)], int(rng.choice(3, p=SLOW_AXIS_SHARES))
        spoked = draw % 3 == 2 and pattern != "spliced"
        order = SPOKES[(seed + draw // 3) % len(SPOKES)] if spoked else "planes"
        scan = move(still, rng, pattern, axis, order)
        damage = measure_damage(still, scan)
        score = 3 if damage.psnr < UNUSABLE else 2 if damage.psnr < VISIBLE else 0
        known = replace(truth, score=score, kind=pattern, psnr=damage.psnr, order=order)
        moved = Case(known, trim(replace(still, scan=scan), 6), axis, damage)
        yield moved
        for plain in (moved, Case(replace(truth, kind="still"), trim(still, 6))):
            variant = vary(plain.head, rng, axis)
            known = replace(plain.truth, noise=variant.noise, blur=variant.blur)
            yield replace(plain, truth=known, head=variant.head)
