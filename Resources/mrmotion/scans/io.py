"""Reading and writing scans."""

from pathlib import Path
from typing import Any

import numpy as np

from mrmotion.scans.files import PathLike, atomic_write
from mrmotion.scans.scan import Scan

ScanLike = Any
"""A path, a nibabel or SimpleITK image, or a `Scan`."""


def load_scan(source: ScanLike) -> Scan:
    """Read a scan, as finite float32 voxels."""
    if not isinstance(source, Scan):
        import nibabel

        image = nibabel.load(source) if isinstance(source, str | Path) else source
        source = Scan(image.get_fdata(dtype=np.float32), image.affine)
    return source.with_voxels(np.nan_to_num(source.voxels.astype(np.float32), posinf=0, neginf=0))


def save_scan(scan: Scan, path: PathLike, *, description: str = "") -> None:
    """Write a scan, whole or not at all."""
    import nibabel

    image = nibabel.Nifti1Image(scan.voxels, scan.affine)
    image.header["descrip"] = description.encode()[:79]
    with atomic_write(path) as partial:
        nibabel.save(image, partial)
