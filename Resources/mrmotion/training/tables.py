"""Tables as spreadsheets save them: any delimiter, a title above the header, empty rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from charset_normalizer import from_path

from mrmotion.errors import MRMotionError

MAX_BYTES = 200_000_000
BLANK = {"", "n/a", "na", "nan", "#n/a", "-", "null"}
TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def column_name(title: str) -> str:
    """
    >>> column_name(" File Name ")
    'file_name'
    """
    return re.sub(r"\W+", "_", title.casefold()).strip("_")


def keyword(cell: str) -> str:
    """One spelling for a word or a whole number, however it was typed.

    >>> keyword("Oslo."), keyword("50002.0")
    ('oslo', '50002')
    """
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".:")
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> dict[int, dict[str, str]]:
    """The rows by line number, each by `column_name`, with blank cells as ``""``.

    The header is the first row that ``is_header``; ``wanted`` tells the user what that takes.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MRMotionError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for a table of scans.")
        decoded = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    except OSError as error:
        raise MRMotionError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if decoded is None or "\0" in str(decoded) or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise MRMotionError(f"{path} is not a text table. In the spreadsheet, save it as CSV.")

    for delimiter in "\t;,|":
        reader = csv.reader(
            io.StringIO(str(decoded), newline=None), delimiter=delimiter, skipinitialspace=True
        )
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise MRMotionError(
                f"{path}, line {reader.line_num}: {error}. Look for a stray quote."
            ) from error
        for start, (_, titles) in enumerate(lines):
            header = [column_name(title) for title in titles]
            if is_header(header):
                return _rows(path, header, [line for line in lines[start + 1 :] if line[1] != titles])
    raise MRMotionError(f"{path} has no header row with {wanted}. Add one.")


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> dict[int, dict[str, str]]:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise MRMotionError(f"{path} has two columns named {name!r}. Rename or remove one.")
    rows = {}
    for number, cells in lines:
        if any(cells[len(header) :]):
            raise MRMotionError(
                f"{path}, line {number} has more cells than the header. "
                "Put quotes round a cell that holds the separator."
            )
        cells = ["" if cell.casefold() in BLANK else cell for cell in cells] + [""] * len(header)
        if any(cells) and not cells[0].startswith("#") and keyword(cells[0]) not in TOTALS:
            rows[number] = dict(zip(header, cells, strict=False))
    return rows


def number(cell: str) -> float | None:
    """A number with a decimal point or comma; ``None`` for anything else.

    >>> number("2,0"), number("\N{MINUS SIGN}1"), number("(1)"), number("1-"), number("two")
    (2.0, -1.0, -1.0, -1.0, None)
    """
    text = cell.lstrip("'").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text))
    except ValueError:
        return None
