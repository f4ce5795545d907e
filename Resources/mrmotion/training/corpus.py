"""From a table of rated scans to the heads and pairs that a MAMOC learns from."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import Inference
from mrmotion.measures.fidelity import reference_for
from mrmotion.scans.head import examine
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.pair import Pair
from mrmotion.training.ratings import Rating, locate, read_ratings
from mrmotion.training.real_pairs import real_pair
from mrmotion.training.stream import Examples

Person = list[tuple[Rating, Path]]


def load_examples(
    table: Path, root: Path | None, inference: Inference, *, hold_out: float, with_pairs: bool
) -> tuple[Examples, Examples]:
    """Training and validation examples, split by person. With nobody held out, the two are the same."""
    by_person = defaultdict(list)
    for rating, path in locate(read_ratings(table), table, root).items():
        if path is None:
            print(f"Skipping {rating.scan}: it was not found.", file=sys.stderr)
        else:
            by_person[rating.person].append((rating, path))
    people = [by_person[name] for name in np.random.default_rng(0).permutation(sorted(by_person)).tolist()]
    held = min(round(hold_out * len(people)), len(people) - 1) if people else 0
    training = _examples(people[held:], inference, with_pairs)
    if not training.heads:
        raise MRMotionError(f"{table} leaves no still scan to train on. Rate some 1, and check --root.")
    validation = _examples(people[:held], inference, with_pairs)
    return training, Examples(validation.heads or training.heads, validation.pairs or training.pairs)


def _examples(people: Sequence[Person], inference: Inference, with_pairs: bool) -> Examples:
    """Motion is simulated on people who have only a still scan or, if there are none, on everyone's."""
    heads: list[Anatomy] = []
    pairs: list[Pair] = []
    all_moved = all(len(scans) > 1 for scans in people)
    for scans in tqdm(people, "reading", unit="person", disable=None):
        # MR-ART's resting scan is the reference even where it was itself rated 2.
        (best, path), *others = sorted(scans, key=lambda s: ("acq-standard" not in s[0].scan, s[0].score))
        if best.poor and "acq-standard" not in best.scan:
            continue
        try:
            still = examine(path)
            if not best.poor and (all_moved or not others):
                heads.append(Anatomy(still))
            for moved in (examine(path) for rating, path in others if rating.poor and with_pairs):
                pairs.append(real_pair(moved, reference_for(moved, still.scan), inference))
        except MRMotionError as error:
            tqdm.write(f"Skipping {best.person}: {error}", file=sys.stderr)
    return Examples(heads, pairs)
