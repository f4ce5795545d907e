"""The study's table: a row a scan."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mrmotion.cohort.task import Row
from mrmotion.scans.files import atomic_write

_CHECK = ("verdict", "grade", "p_motion", "confidence", "expected_psnr", "noise")
_PUBLISHED = ("score_3d", "verdict_2d", "verdict_3d", "verdict", "confidence")
_CORRECT = ("status", "output", "message")


def summary(row: Row, site: str, command: str) -> Row:
    """What the table and the report keep of a row."""
    return {
        "path": row["path"],
        "site": site or row.get("site"),
        **{key: row.get(key) for key in _CHECK},
        "worst_region": row["regions"][0]["name"]
        if row.get("verdict") == "poor" and row["regions"]
        else None,
        **{f"dhogm_{key}": row.get("dhogm", {}).get(key) for key in _PUBLISHED},
        **{key: row.get(key) for key in _CORRECT if command == "correct"},
        "advice": row.get("advice"),
        "error": row.get("error"),
    }


def write_table(path: Path, rows: Sequence[Row]) -> None:
    with (
        atomic_write(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(rows[0])
        writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: Any) -> str:
    """
    >>> _cell(None), _cell(-0.123456), _cell("=1+1.nii")
    ('n/a', '-0.1235', "'=1+1.nii")
    """
    if value is None or value == "":
        return "n/a"
    if not isinstance(value, str):
        return f"{value:.4f}"
    text = value.translate({9: "\\t", 10: "\\n", 13: "\\r"})  # one line a scan, for cut and awk too
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
