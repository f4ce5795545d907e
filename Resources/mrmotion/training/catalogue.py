"""The scans of a table as files, and which of them pair up as still and moved."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.measures.fidelity import Reference, reference_for
from mrmotion.scans.geometry import to_ras
from mrmotion.scans.head import Head, examine
from mrmotion.scans.io import load_scan
from mrmotion.training.ratings import EXTENSION, Rating, locate, read_ratings


@dataclass(frozen=True)
class Entry:
    """A rated scan on disk. No other scan of its table has its ``name``, which is fit for a file's."""

    name: str
    path: Path
    score: int
    person: str
    site: str = ""
    brain_mask: Path | None = None
    aligned_still: Path | None = None

    @property
    def moved(self) -> bool:
        """MR-ART's instruction outranks the rating, as in the paper."""
        return "acq-standard" not in self.name and (self.score > 1 or "acq-headmotion" in self.name)

    @property
    def visit(self) -> tuple[str, ...]:
        return self.person, *re.findall(r"ses-[A-Za-z0-9]+", self.name)[-1:]

    def head(self) -> Head:
        """A scan that comes with a mask has passed the gate already."""
        return examine(self.path, mask=self.brain_mask, force=self.brain_mask is not None)

    def reference(self, head: Head, still: "Entry") -> Reference:
        """The still scan, laid onto this one's ``head``."""
        if self.aligned_still:
            return reference_for(head, to_ras(load_scan(self.aligned_still)), align=False)
        return reference_for(head, still.head().scan)


def files_of(entry: Entry) -> list[Path]:
    """The scan, and its mask if it has one."""
    return [entry.path, *filter(None, [entry.brain_mask])]


def warn(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def read_entries(table: Path, root: Path | None = None) -> list[Entry]:
    """The scans of a table. Those that are not there are reported."""
    return entries_of(locate(read_ratings(table), table, root), table)


def entries_of(files: Mapping[Rating, Path | None], table: Path) -> list[Entry]:
    found = {rating: path for rating, path in files.items() if path is not None}
    if missing := [rating.scan for rating in files if rating not in found]:
        some = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
        if not found:
            raise MRMotionError(f"No scan of {table} was found: {some}. Give their folder with --root.")
        warn(f"Skipping {len(missing)} scans of {table} that were not found: {some}")
    names = unique_names(list(found.values()))
    return [
        Entry(
            names[path],
            path,
            rating.score,
            rating.person,
            rating.site,
            *(table.parent / each if each else None for each in (rating.brain_mask, rating.aligned_still)),
        )
        for rating, path in found.items()
    ]


def unique_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's name without its extension, led by as many of its folders as tell it from the others.

    >>> list(unique_names([Path("x/a/t1.nii"), Path("x/b/t1.nii"), Path("x/c.mgz")]).values())
    ['a_t1', 'b_t1', 'c']
    """
    names: dict[Path, str] = {}
    parts = {path: EXTENSION.sub("", str(path.relative_to(path.anchor))) for path in paths}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        tried = {path: names.get(path) or "_".join(Path(parts[path]).parts[-depth:]) for path in parts}
        uses = Counter(name.casefold() for name in tried.values())  # many disks ignore case
        names |= {path: name for path, name in tried.items() if uses[name.casefold()] == 1}
    return {path: names.get(path) or f"{number}_{path.name}" for number, path in enumerate(parts, start=1)}


def still_scans(entries: Sequence[Entry]) -> dict[Entry, Entry]:
    """For each moved scan, the best still one of the same person and session, where there is one."""
    stills = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.score):
        if not entry.moved:
            stills[entry.visit].append(entry)
    return {entry: stills[entry.visit][0] for entry in entries if entry.moved and stills[entry.visit]}
