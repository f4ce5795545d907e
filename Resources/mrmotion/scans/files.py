"""Files on disk: listing them, and writing them whole or not at all."""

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


def require_writable(path: Path) -> None:
    """Fail now, not after the work, if nothing can be made at ``path``."""
    try:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise unwritable(path, error) from error


def files_under(folder: Path) -> list[Path]:
    """Every file in a tree, in order, but for hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def unwritable(path: Path, error: OSError) -> MRMotionError:
    return MRMotionError(
        f"Cannot write {path}: {error.strerror or error}. Choose a writable folder with room."
    )
