"""The table of scans that ``train`` and ``evaluate`` take."""

from collections.abc import Callable
from pathlib import Path


def table_in(part: str) -> Callable[[str], Path]:
    """An argument that is a table, or a folder from ``prepare``, which stands for its table ``part``."""

    def table(text: str) -> Path:
        prepared = Path(text, f"{part}.tsv")
        return prepared if prepared.is_file() else Path(text)

    return table
