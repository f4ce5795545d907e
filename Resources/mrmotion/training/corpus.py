"""From a table of rated scans to the heads and pairs that a MAMOC learns from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import Inference
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.cache import digest, keep, place, stored
from mrmotion.training.catalogue import Entry, files_of, read_entries, still_scans, warn
from mrmotion.training.pair import Pair
from mrmotion.training.processes import Process
from mrmotion.training.real_pairs import real_pair
from mrmotion.training.stream import Examples

HEADS_IN_MEMORY = 32
PAIR_ARRAYS = ("moved", "still", "brain")


class Shelf(Sequence[Anatomy]):
    """Heads that stay on disk until they are needed, since thousands would not fit in memory."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: Any) -> Any:
        return _taken_down(self._files[index])


@lru_cache(HEADS_IN_MEMORY)
def _taken_down(file: Path) -> Anatomy:
    head = Anatomy.__new__(Anatomy)
    vars(head).update(stored(file))
    return head


def load_examples(
    table: Path,
    root: Path | None,
    inference: Inference,
    *,
    hold_out: float,
    with_heads: bool,
    with_pairs: bool,
    cache: Path,
    process: Process,
) -> tuple[Examples, Examples]:
    """Training and validation examples, split by person. With nobody held out, the two are the same.

    Motion is simulated on the people who have no real pair or, if there are none, on every good scan.
    """
    entries = read_entries(table, root)
    stills = still_scans(entries) if with_pairs else {}
    paired = {entry.person for entry in still_scans(entries)}
    good = [entry for entry in entries if entry.score == 1 and not entry.moved and with_heads]
    heads = [entry for entry in good if entry.person not in paired] or good

    # Each kind has its own draw, so that a few pairs among many heads are neither all held out nor all kept.
    held = _held_out(paired, hold_out) | _held_out({entry.person for entry in heads} - paired, hold_out)
    tasks = {entry: _head(entry) for entry in heads}
    tasks |= {moved: _pair(moved, still, inference) for moved, still in stills.items()}
    files = _made(cache, tasks, process)

    def examples(held_out: bool) -> Examples:
        chosen = [entry for entry in files if (entry.person in held) == held_out]
        return Examples(
            Shelf([files[entry] for entry in chosen if entry not in stills]),
            [Pair(**stored(files[entry])) for entry in chosen if entry in stills],
            inference.voxel_size,
        )

    training, validation = examples(False), examples(True)
    if with_heads and not training.heads:
        raise MRMotionError(f"{table} leaves no still scan to train on. Rate some 1, or lower --hold-out.")
    if with_pairs and not training.pairs:
        raise MRMotionError(
            f"The recipe trains on real pairs, and {table} has no person with both a still and a moved "
            "scan. Add some, or set real = 0 in the recipe."
        )
    return training, replace(
        validation, heads=validation.heads or training.heads, pairs=validation.pairs or training.pairs
    )


# What an example is made from, and how.
_Task = tuple[object, Callable[[], Mapping[str, np.ndarray]]]


def _held_out(people: set[str], share: float) -> set[str]:
    order = np.random.default_rng(0).permutation(sorted(people)).tolist()
    return set(order[: min(round(share * len(order)), len(order) - 1)])


def _head(entry: Entry) -> _Task:
    return digest(*files_of(entry)), lambda: vars(Anatomy(entry.head()))


def _pair(moved: Entry, still: Entry, inference: Inference) -> _Task:
    def make() -> Mapping[str, np.ndarray]:
        head = moved.head()
        pair = real_pair(head, moved.reference(head, still), inference)
        return {name: getattr(pair, name) for name in PAIR_ARRAYS}

    return (digest(*files_of(moved), moved.aligned_still, still.path), inference, PAIR_ARRAYS), make


def _made(cache: Path, tasks: Mapping[Entry, _Task], process: Process) -> dict[Entry, Path]:
    """Each process begins with its own share, and then finds most of the rest made."""
    files, entries = {}, list(tasks)
    order = dict.fromkeys(entries[process.rank :: process.count] + entries)
    for entry in tqdm(order, "reading", unit="scan", disable=None if tasks else True):
        key, make = tasks[entry]
        try:
            files[entry] = keep(place(cache, key), make, compress=False)
        except MRMotionError as error:
            warn(f"Skipping {entry.name}: {error}")
    return {entry: files[entry] for entry in entries if entry in files}
