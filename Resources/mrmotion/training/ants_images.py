"""Handing scans to ANTs."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ants
import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.scans.scan import LPS_TO_RAS, Scan


def to_ants(scan: Scan) -> ants.ANTsImage:
    affine = LPS_TO_RAS @ scan.affine
    return ants.from_numpy(
        np.ascontiguousarray(scan.voxels, np.float32),
        origin=affine[:3, 3].tolist(),
        spacing=scan.spacing.tolist(),
        direction=affine[:3, :3] / scan.spacing,
    )


@contextlib.contextmanager
def running_ants() -> Iterator[None]:
    """Seed ANTs, silence its chatter, and remove the temporary files that it leaves."""
    os.environ.setdefault("ANTS_RANDOM_SEED", "1")
    with tempfile.TemporaryDirectory() as folder, _silenced(Path(folder, "chatter")):
        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            yield
        except RuntimeError as error:
            raise MRMotionError(f"ANTs failed: {error}") from error
        finally:
            tempfile.tempdir = usual


@contextlib.contextmanager
def _silenced(log: Path) -> Iterator[None]:
    """Its C++ writes past `sys.stdout`, to the descriptor."""
    sys.stdout.flush()
    with log.open("w") as file, contextlib.redirect_stdout(file):
        usual = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(usual, 1)
            os.close(usual)
