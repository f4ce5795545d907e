"""The scans of each data set, with their ratings and people."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mrmotion.errors import MRMotionError
from mrmotion.scans.formats import volume_suffix
from mrmotion.training.catalogue import Entry, entries_of, unique_names, warn
from mrmotion.training.ratings import Rating, locate, person_in, read_ratings

Finder = Callable[[Path], list[Path]]


def list_scans(
    sources: Sequence[Path], find: Finder, root: Path | None = None
) -> tuple[list[Entry], list[str]]:
    """The scans of folders and tables, and the names of those that a table rates but the disk lacks.

    ``find`` gives the scans under a folder. Names and people are led by their data set's, as ``ixi/IXI012``.
    """
    homes = [_home(source) for source in sources]
    if len(set(homes)) < len(homes):
        raise MRMotionError("A data set is given twice. Give each once, as its folder or as its table.")
    entries, missing = [], []
    for source, dataset in zip(sources, unique_names(homes).values(), strict=True):
        files = _folder(source, find) if source.is_dir() else locate(read_ratings(source), source, root)
        missing += [rating.scan for rating, path in files.items() if path is None]
        entries += [
            replace(e, name=f"{dataset}/{e.name}", person=f"{dataset}/{e.person}", site=e.site or dataset)
            for e in entries_of(files, source)
        ]
    return entries, missing


def dataset_of(name_or_person: str) -> str:
    return name_or_person.partition("/")[0]


def _home(source: Path) -> Path:
    if not source.exists():
        raise MRMotionError(f"{source} does not exist. Check the path.")
    if volume_suffix(source):
        raise MRMotionError(f"{source} is one scan. Give its folder, or a table of scans.")
    path = source.resolve()
    if path.is_dir():
        return path
    return path.parents[1] if path.parent.name == "derivatives" else path.with_suffix("")


def _folder(folder: Path, find: Finder) -> dict[Rating, Path | None]:
    tables = [
        table for table in (folder / "derivatives/scores.tsv", folder / "scores.tsv") if table.is_file()
    ]
    rated = {
        path: rating for table in tables[:1] for rating, path in locate(read_ratings(table), table).items()
    }
    rated = {path.resolve(): rating for path, rating in rated.items() if path}
    files: dict[Rating, Path | None] = {}
    for path in find(folder):
        place = path.relative_to(folder).as_posix()
        assumed = Rating(place, 2 if "acq-headmotion" in path.name else 1, person_in(place), "")
        files[rated.get(path.resolve(), assumed)] = path
    if not files:
        raise MRMotionError(f"{folder} holds no scan. Give a BIDS data set, a folder of scans, or a table.")
    if unrated := len(set(files) - set(rated.values())):
        warn(f"{unrated} scans in {folder} have no rating: they count as still, unless named acq-headmotion.")
    return files
