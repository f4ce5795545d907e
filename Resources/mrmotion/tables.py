"""Writing a table in which users' text stays text."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mrmotion.scans.files import atomic_write


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """As TSV or CSV, by the name."""
    with (
        atomic_write(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",", lineterminator="\n")
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)


def _inert(value: object) -> object:
    """
    >>> _inert(-1.5), _inert("=1+1.nii")
    (-1.5, "'=1+1.nii")
    """
    if not isinstance(value, str):
        return value
    text = value.translate({9: "\\t", 10: "\\n", 13: "\\r"})  # one line a row, for cut and awk too
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
