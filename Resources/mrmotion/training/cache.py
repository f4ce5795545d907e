"""Arrays kept on disk under what they were made from, so that a second run need not make them."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mrmotion import __version__
from mrmotion.scans.files import atomic_write, files_under

Arrays = dict[str, np.ndarray]


def digest(*paths: Path | None) -> str:
    """Of the contents of files or folders."""
    total = hashlib.sha256()
    for path in filter(None, paths):
        for file in files_under(path) if path.is_dir() else [path]:
            with file.open("rb") as opened:
                total.update(hashlib.file_digest(opened, "sha256").digest())
    return total.hexdigest()


def place(folder: Path, *key: object) -> Path:
    return folder / f"{hashlib.sha256(repr((__version__, *key)).encode()).hexdigest()[:24]}.npz"


def keep(path: Path, make: Callable[[], Mapping[str, Any]], *, compress: bool = True) -> Path:
    if not path.exists():
        arrays = make()
        with atomic_write(path) as partial:
            (np.savez_compressed if compress else np.savez)(partial, **arrays)
    return path


def stored(path: Path) -> Arrays:
    with np.load(path) as file:
        return dict(file)
