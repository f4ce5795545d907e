"""The study's table: a row a scan."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mrmotion.cohort.task import Row
from mrmotion.tables import write_table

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


def write_summaries(path: Path, rows: Sequence[Row]) -> None:
    write_table(path, list(rows[0]), ({key: _cell(value) for key, value in row.items()} for row in rows))


def _cell(value: Any) -> Any:
    """
    >>> _cell(None), _cell(-0.123456)
    ('n/a', -0.1235)
    """
    if value is None or value == "":
        return "n/a"
    return value if isinstance(value, str) else round(value, 4)
