"""Which site each scan came from."""

import csv
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mrmotion.cohort.sources import Source, stem
from mrmotion.errors import MRMotionError

_COLUMNS = ("site", "site_id", "site_name", "centre", "center", "institution", "scanner")
_LEAST_SCANS_IN_A_FOLDER = 5


def find_sites(sources: Sequence[Source]) -> list[str]:
    """From ``participants.tsv``, else the sidecar's institution, else the top folder where that holds many scans."""
    listed = _listed_sites(sources[0].root / "participants.tsv")
    tops = [source.name.parts[0] if len(source.name.parts) > 1 else "" for source in sources]
    by_folder = len(sources) >= _LEAST_SCANS_IN_A_FOLDER * len(Counter(tops))
    return [
        listed.get(top) or _institution(Path(source.path)) or (top if by_folder and top[:4] != "sub-" else "")
        for source, top in zip(sources, tops, strict=True)
    ]


def _listed_sites(path: Path) -> dict[str, str]:
    """BIDS fixes this table's form: UTF-8, with tabs."""
    if not path.is_file():
        return {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter="\t") if any(row)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise MRMotionError(f"Cannot read {path} ({error}). Save it as UTF-8 text with tabs.") from error
    header = [title.lower() for title in rows[0]] if rows else []
    if "participant_id" not in header:
        raise MRMotionError(
            f"{path} must start with a row of tab-separated titles, participant_id among them."
        )
    column = next((name for name in _COLUMNS if name in header), "")
    people = [dict(zip(header, row, strict=False)) for row in rows[1:]]
    return {
        "sub-" + person.get("participant_id", "").removeprefix("sub-"): person[column]
        for person in people
        if column and person.get(column, "n/a") != "n/a"
    }


def _institution(path: Path) -> str:
    try:
        sidecar = json.loads((path.parent / f"{stem(path)}.json").read_bytes())
        return str(sidecar.get("InstitutionName") or "")
    except (OSError, ValueError, AttributeError):
        return ""
