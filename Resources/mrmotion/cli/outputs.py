"""Refusing a bad output path before any work is done."""

import os
from collections.abc import Sequence
from pathlib import Path

from mrmotion.errors import MRMotionError
from mrmotion.scans.files import require_writable
from mrmotion.scans.formats import output_suffix


def check_outputs(outputs: Sequence[Path], inputs: Sequence[str | None], *, overwrite: bool) -> None:
    """Each output must be a writable file of a known format, and no input or other output."""
    if len({os.path.realpath(path).casefold() for path in outputs}) < len(outputs):
        raise MRMotionError("Two outputs have the same name. Give each its own.")
    for path in outputs:
        output_suffix(path)
        require_writable(path)
        if not path.exists():
            continue
        if any(given and Path(given).exists() and path.samefile(given) for given in inputs):
            raise MRMotionError(
                f"The output {path} is an input, which is never changed. Choose another name."
            )
        if path.is_dir():
            raise MRMotionError(f"The output {path} is a folder. Choose another name.")
        if not overwrite:
            raise MRMotionError(f"The output {path} already exists. Choose another name, or add --overwrite.")


def check_series_folder(folder: Path, others: Sequence[Path]) -> None:
    """A DICOM series needs a writable folder that is new or empty, with none of the other outputs in it."""
    require_writable(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MRMotionError(f"{folder} already holds something. Give the new series a new or empty folder.")
    if any(folder.absolute() in path.absolute().parents for path in others):
        raise MRMotionError(f"{folder} is for the new series alone. Put the other outputs beside it.")
