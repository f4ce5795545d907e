"""Handing scans to ANTs."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator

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
    """Seed ANTs, keep it off standard output, and remove the temporary files that it leaves."""
    os.environ.setdefault("ANTS_RANDOM_SEED", "1")
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            yield
        except RuntimeError as error:
            raise MRMotionError(f"ANTs failed: {error}") from error
        finally:
            tempfile.tempdir = usual
