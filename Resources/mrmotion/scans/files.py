"""Writing files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mrmotion.errors import MRMotionError

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".mrmotion-partial-"


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Give a temporary path with the same name, and move it to ``path`` once the block has succeeded.

    The block may make a file or a folder there. Missing parent folders are made.
    """
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=path.parent))
        try:
            yield staging / path.name
            (staging / path.name).replace(path)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: Path, error: OSError) -> MRMotionError:
    return MRMotionError(
        f"Cannot write {path}: {error.strerror or error}. Choose a folder that you can write to and that has room."
    )
