"""Finding the scans in files, folder trees and BIDS data sets, and naming their outputs."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mrmotion.cohort.derivatives import DESCRIPTION, is_ours
from mrmotion.scans.formats import is_dicom, volume_suffix

_BIDS_NAME = re.compile(r"sub-[^_]+(_[^_-]+-[^_]+)*_(?P<suffix>[A-Za-z0-9]+)")
_BIDS_T1 = ("t1w", "unit1")
_NOT_RAW = ("derivatives", "sourcedata", "code", "stimuli")


@dataclass(frozen=True)
class Source:
    """One scan. ``path`` is as the user gave it, or leads from there.

    ``name`` is its path from ``root`` without the ending. Outputs take it, so no two scans share it.
    """

    path: str
    root: Path
    name: Path


def find_sources(paths: Sequence[str]) -> list[Source]:
    """Every scan once, in the order given. A path that holds none stays, to get its own error."""
    found: dict[Path, str] = {}
    for given in paths:
        top = Path(given)
        inside = _scans_under(top) if os.path.isdir(given) else []  # noqa: PTH112 (Path raises on long names)
        for path in inside or [top]:
            found.setdefault(_absolute(path), given if path == top else str(path))

    root = _root([_absolute(Path(given)) for given in paths], set(found))
    places = {path: path.relative_to(root if root in path.parents else path.anchor) for path in found}
    names = {path: place.parent / (stem(place) or "scan") for path, place in places.items()}
    uses = Counter(str(name).casefold() for name in names.values())  # many disks ignore case
    for path, name in names.items():
        if uses[str(name).casefold()] > 1:
            tag = hashlib.sha256(os.fsencode(places[path])).hexdigest()[:8]
            names[path] = name.with_name(with_entity(name.name, "id", tag))
    return [Source(given, root, names[path]) for path, given in found.items()]


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(volume_suffix(path))]


def with_entity(name: str, key: str, value: str, suffix: str | None = None) -> str:
    """Add a BIDS entity to a name, or extend the one it has, and perhaps change the suffix.

    >>> with_entity("sub-01_T1w", "desc", "mamoc")
    'sub-01_desc-mamoc_T1w'
    >>> with_entity("sub-01_desc-preproc_T1w", "desc", "check", "qc")
    'sub-01_desc-preproc+checkT1w_qc'
    """
    if not _BIDS_NAME.fullmatch(name):
        return f"{name}_{key}-{value}" + (f"_{suffix}" if suffix else "")
    entities, own = name.rsplit("_", 1)
    extends = entities.rsplit("_", 1)[-1].startswith(f"{key}-")
    entities += f"+{value}" if extends else f"_{key}-{value}"
    # A new suffix would give a T1w and a UNIT1 the same name, so the old one moves into the entity.
    return f"{entities}{own}_{suffix}" if suffix else f"{entities}_{own}"


def _absolute(path: Path) -> Path:
    """Without following links: in a DataLad data set every file is one."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _root(given: list[Path], scans: set[Path]) -> Path:
    """The BIDS data set that holds all the paths, or else their common folder."""
    folders = [path.parent if path in scans else path for path in given]
    if len({folder.anchor for folder in folders}) > 1:
        return Path(folders[0].anchor)
    common = Path(os.path.commonpath(folders))
    subjects = [folder for folder in [common, *common.parents][:3] if folder.name.startswith("sub-")]
    return subjects[-1].parent if subjects else common


def _scans_under(top: Path) -> list[Path]:
    volumes: list[Path] = []
    unreadable: list[OSError] = []
    dicom = []
    for folder, files in _walk(top, unreadable.append):
        volumes += filter(_is_wanted, files)
        others = [file for file in files if not volume_suffix(file) and file.name != "DICOMDIR"]
        if first := next(filter(is_dicom, others), None):
            dicom.append((folder, first, next(filter(is_dicom, reversed(others))), len(others)))
    # A folder that cannot be read gets a row, so that its scans are not left out in silence.
    return sorted(volumes + _dicom_scans(dicom) + [Path(error.filename) for error in unreadable])


def _walk(top: Path, unreadable: Callable[[OSError], None]) -> Iterator[tuple[Path, list[Path]]]:
    seen = set()
    for parent, folders, names in os.walk(top, onerror=unreadable, followlinks=True):
        folder = Path(parent)
        if (real := folder.resolve()) in seen or (folder != top and DESCRIPTION in names and is_ours(folder)):
            folders.clear()
            continue
        seen.add(real)
        bids = DESCRIPTION in names or any(name.startswith("sub-") for name in folders)
        folders[:] = sorted(name for name in folders if name[0] != "." and not (bids and name in _NOT_RAW))
        yield folder, [folder / name for name in sorted(names) if name[0] != "."]


def _is_wanted(file: Path) -> bool:
    """Any volume, unless its BIDS name says that it is no T1w."""
    if volume_suffix(file) in ("", ".img"):
        return False
    bids = _BIDS_NAME.fullmatch(stem(file))
    if bids and file.parent.name in ("anat", "func", "dwi", "fmap", "perf", "pet", "swi", "mrs"):
        return bids["suffix"].lower() in _BIDS_T1 and "_part-phase" not in file.name
    return True


def _dicom_scans(folders: list[tuple[Path, Path, Path, int]]) -> list[Path]:
    """Of a study sorted into a folder a series, only the likely T1w. Two headers a folder are read."""
    if len(folders) < 2:
        return [folder for folder, *_ in folders]

    from mrmotion.scans.dicom import looks_like_3d_t1, read_header

    studies: dict[object, dict[Path, bool]] = defaultdict(dict)
    for folder, first_file, last_file, count in folders:
        first, last = read_header(first_file), read_header(last_file)
        if first is None or last is None:
            studies[folder][folder] = True
            continue
        mixed = first.get("SeriesInstanceUID") != last.get("SeriesInstanceUID")
        study = (str(first.get("PatientID")), str(first.get("StudyInstanceUID")))
        studies[study][folder] = mixed or looks_like_3d_t1(first, count)
    # A study with no likely series keeps them all, so that it is never left out in silence.
    return [
        folder for study in studies.values() for folder in study if study[folder] or not any(study.values())
    ]
