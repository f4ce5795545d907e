"""Which site each scan came from."""

import csv
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from mrmotion.cohort.sources import Source, stem

_COLUMNS = ("site", "site_id", "site_name", "centre", "center", "institution", "scanner")
_LEAST_SCANS_IN_A_FOLDER = 5


def find_sites(sources: Sequence[Source]) -> list[str]:
    """From ``participants.tsv``, else the sidecar's institution, else a top folder of many scans."""
    listed = _listed_sites(sources[0].root / "participants.tsv")
    tops = [source.name.parts[0] if len(source.name.parts) > 1 else "" for source in sources]
    by_folder = len(sources) >= _LEAST_SCANS_IN_A_FOLDER * len(set(tops))
    return [
        listed.get(top) or _institution(Path(source.path)) or (top if by_folder and top[:4] != "sub-" else "")
        for source, top in zip(sources, tops, strict=True)
    ]


def _listed_sites(path: Path) -> dict[str, str]:
    """BIDS fixes this table's form: UTF-8, with tabs."""
    if not path.is_file():
        return {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter="\t") if any(row)]
    except (OSError, csv.Error):
        rows = []
    header = [title.lower() for title in rows[0]] if rows else []
    if "participant_id" not in header:  # no reason to stop a study
        logging.getLogger(__name__).warning(
            "Sites are not taken from %s: it must be UTF-8 with tabs, and start with a participant_id title.",
            path,
        )
        return {}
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
