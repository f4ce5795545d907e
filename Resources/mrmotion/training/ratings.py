"""A table of scans and their ratings: a site's own, MR-ART's scores.tsv, or ABIDE's three raters."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mrmotion.errors import MRMotionError
from mrmotion.training.tables import keyword, number, read_table

PERSON_COLUMNS = (
    "person",
    "participant_id",
    "participant",
    "subject_id",
    "sub_id",
    "subject",
    "patient_id",
    "patient",
)
SCAN_COLUMNS = (
    "path",
    "file",
    "filename",
    "file_name",
    "file_path",
    "filepath",
    "scan",
    "image",
    "bids_name",
    *PERSON_COLUMNS,
)
RATING_COLUMNS = ("rating", "score", "grade", "quality", "label", "verdict")
SITE_COLUMNS = ("site", "site_id", "scanner")
WORDS = {
    "good": 1,
    "none": 1,
    "still": 1,
    "pass": 1,
    "poor": 2,
    "bad": 2,
    "fail": 2,
    "moved": 2,
    "mild": 2,
    "medium": 2,
    "severe": 3,
}
EXTENSION = re.compile(r"\.(nii(\.gz)?|nrrd|mgz|mgh)$", re.IGNORECASE)
# How BIDS, ADNI, OASIS-3 and IXI name a person in a path.
SUBJECT = re.compile(r"sub-[A-Za-z0-9]+|\d{3}_S_\d{4}|OAS\d{5}|IXI\d{3}")


@dataclass(frozen=True)
class Rating:
    """``scan`` is a path or a name, as typed. ``score`` is MR-ART's: 1 good, 2 medium, 3 unusable.

    `mrmotion prepare` adds the paths of a ``brain_mask`` and of the ``aligned_still`` scan.
    """

    scan: str
    score: int
    person: str
    site: str
    brain_mask: str = ""
    aligned_still: str = ""

    @property
    def poor(self) -> bool:
        return self.score > 1

    @property
    def name(self) -> str:
        """The file's name without its extension, which is what MRIQC calls ``bids_name``."""
        return EXTENSION.sub("", Path(self.scan).name)


def read_ratings(table: Path) -> list[Rating]:
    """Every rated scan, once. A row whose rating is blank is not rated yet, and is left out."""
    rows = read_table(
        table,
        lambda header: bool(set(SCAN_COLUMNS) & set(header) and _rating_columns(header)),
        "a column of scans (path, file, scan or bids_name) "
        "and one of ratings (rating, score, or rater_1 to rater_3)",
    )
    ratings: dict[str, Rating] = {}
    sites: dict[str, str] = {}
    for line, row in rows.items():
        where = f"{table}, line {line}"
        score = _score(row, where)
        if score is None:
            continue
        scan = _cell(row, SCAN_COLUMNS).replace("\\", "/")
        if not scan:
            raise MRMotionError(f"{where} has a rating but no scan. Fill it in, or remove the row.")
        person = keyword(_cell(row, PERSON_COLUMNS)) or person_in(scan)
        site = _cell(row, SITE_COLUMNS)
        prepared = (row.get(column, "") for column in ("brain_mask", "aligned_still"))
        rating = Rating(scan, score, person, sites.setdefault(keyword(site), site), *prepared)
        if ratings.setdefault(scan, rating).score != score:
            raise MRMotionError(f"{where} rates {scan} again, differently. Keep one rating a scan.")
    if not ratings:
        raise MRMotionError(f"{table} rates no scan. Add a row for each.")
    return list(ratings.values())


def person_in(path: str) -> str:
    """The person that a path names, or else the path itself.

    >>> person_in("ADNI/002_S_0295/MPR/I45108.nii")
    '002_s_0295'
    """
    return (SUBJECT.findall(path) or [path])[-1].casefold()


def locate(ratings: Iterable[Rating], table: Path, root: Path | None = None) -> dict[Rating, Path | None]:
    """Each scan's file, or ``None``: by its path from ``root``, else by its name or subject below there.

    ``root`` is by default the table's folder, or the data set's when the table is in its ``derivatives``.
    """
    if root is None:
        root = table.resolve().parent
        root = root.parent if root.name == "derivatives" else root
    found = {rating: root / Path(rating.scan).expanduser() for rating in ratings}
    named = _index(root) if not all(path.exists() for path in found.values()) else {}
    result: dict[Rating, Path | None] = {}
    for rating, path in found.items():
        # A path that is not there must not be taken for a namesake in another folder.
        matches = [path] if path.exists() else [] if "/" in rating.scan else named.get(_key(rating.name), [])
        if len(matches) > 1:
            raise MRMotionError(
                f"{rating.scan} could be {matches[0]} or {matches[1]}. Give its path in the table."
            )
        result[rating] = matches[0] if matches else None
    return result


def _index(root: Path) -> dict[str, list[Path]]:
    named = defaultdict(list)
    for path in sorted(root.rglob("*")):
        if EXTENSION.search(path.name) and "derivatives" not in path.relative_to(root).parts:
            name = EXTENSION.sub("", path.name)
            named[_key(name)].append(path)
            if name.startswith("sub-") and name.endswith("_T1w"):
                named[_key(name.split("_")[0])].append(path)
    return named


def _key(name: str) -> str:
    """Spreadsheets drop the leading zeros of a subject's number, and may add decimals."""
    return keyword(name).removeprefix("sub-").lstrip("0")


def _cell(row: dict[str, str], columns: Iterable[str]) -> str:
    return next((row[column] for column in columns if column in row), "")


def _rating_columns(header: Iterable[str]) -> list[str]:
    raters = [name for name in header if re.fullmatch(r"(qc_anat_)?rater_?\d+", name)]
    return raters or [name for name in RATING_COLUMNS if name in header][:1]


def _score(row: dict[str, str], where: str) -> int | None:
    columns = _rating_columns(row)
    cells = [row[column] for column in columns if row[column]]
    if not cells:
        return None
    if columns[0] in RATING_COLUMNS:
        score = WORDS.get(keyword(cells[0])) or number(cells[0])
        if score not in (1, 2, 3):
            raise MRMotionError(
                f"{where}: {cells[0]!r} is not a rating. "
                "Use 1 (good), 2 (medium) or 3 (unusable), or the words good, poor and severe."
            )
        return int(score)
    votes = [number(cell) for cell in cells]
    if not set(votes) <= {-1, 0, 1}:
        raise MRMotionError(
            f"{where}: raters' columns take ABIDE's 1 (good), 0 (borderline) or -1 (poor), "
            f"not {', '.join(cells)}."
        )
    # The paper's rule: good only when every rater says so.
    return 1 if set(votes) == {1} else 3 if votes.count(-1) > len(votes) / 2 else 2
