"""Reading and writing scans, in every format. Each library is imported only when its format is met."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.scans.files import PathLike, atomic_write
from mrmotion.scans.formats import NIBABEL_SUFFIXES, is_dicom, output_suffix, volume_suffix
from mrmotion.scans.limits import checked_affine, volume_shape
from mrmotion.scans.scan import Scan

ScanLike = Any
"""A path, a nibabel or SimpleITK image, or a `Scan`."""


def load_scan(source: ScanLike) -> Scan:
    """Read a scan as float32 voxels, with zero in place of any that is not finite.

    A path may be a NIfTI, NRRD, MGZ or MetaImage file, a DICOM folder, or any file of a DICOM series.
    """
    with naming(source):
        scan = load_compact(source)
        return replace(scan, voxels=scan.voxels.astype(np.float32, copy=False))


def load_compact(source: ScanLike) -> Scan:
    """`load_scan`, but whole numbers of 8 or 16 bits, as scanners store, stay so: at most half the memory."""
    with naming(source):
        scan = _as_scan(source)
        voxels = np.asarray(scan.voxels)
        voxels = voxels.reshape(volume_shape(voxels.shape))
        if voxels.dtype.kind not in "biu" or voxels.itemsize > 2:
            voxels = _finite_floats(voxels)
        return Scan(voxels, checked_affine(scan.affine), scan.description)


def save_scan(scan: Scan, path: PathLike, *, description: str = "") -> None:
    """Write a scan in the format that its name ends with, whole or not at all.

    ``description`` goes into the header; NIfTI keeps its first 79 bytes.
    """
    suffix = output_suffix(Path(path))
    if scan.voxels.dtype not in (np.uint8, np.int16, np.int32, np.float32):  # the types that every format has
        scan = scan.with_voxels(scan.voxels.astype(np.uint8 if scan.voxels.dtype == bool else np.float32))
    with atomic_write(path) as partial:
        library_for(suffix).write(scan, partial, suffix, description)


@contextmanager
def naming(source: ScanLike) -> Iterator[None]:
    """Start the message of any failure in the block with the scan's path, if it has one."""
    prefix = f"{os.fspath(source)}: " if isinstance(source, str | os.PathLike) else ""
    try:
        yield
    except MemoryError as error:
        raise MRMotionError(
            f"{prefix}There is not enough memory for this scan. Close other programs, or downsample it."
        ) from error
    except MRMotionError as error:
        if not str(error).startswith(prefix):
            error.args = (f"{prefix}{error}",)
        raise


def library_for(suffix: str) -> ModuleType:
    """The module that reads and writes a format. Slicer has no nibabel or isal, but SimpleITK knows NIfTI."""
    by_nibabel = suffix in NIBABEL_SUFFIXES and find_spec("nibabel") and find_spec("isal")
    return import_module("mrmotion.scans.nifti" if by_nibabel else "mrmotion.scans.itk")


def _finite_floats(voxels: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        voxels = (np.abs(voxels) if voxels.dtype.kind == "c" else voxels).astype(np.float32, copy=False)
        return voxels if np.isfinite(voxels.sum()) else np.nan_to_num(voxels, posinf=0, neginf=0)


def _as_scan(source: ScanLike) -> Scan:
    if isinstance(source, Scan):
        return source
    if isinstance(source, str | os.PathLike):
        try:
            return _read(Path(source).expanduser())
        except FileNotFoundError as error:
            raise MRMotionError("The file does not exist. Check the path.") from error
        except OSError as error:
            raise MRMotionError(
                f"It cannot be read: {error.strerror}. Check its path and permissions."
            ) from error
    if hasattr(source, "dataobj"):
        return import_module("mrmotion.scans.nifti").from_nibabel(source)
    if hasattr(source, "GetDirection"):
        return import_module("mrmotion.scans.itk").from_itk(source)
    raise MRMotionError(
        f"Cannot read a scan from a {type(source).__name__}. "
        "Give a path, a nibabel or SimpleITK image, or Scan(voxels, affine)."
    )


def _read(path: Path) -> Scan:
    # Each is opened first, so that a lack of permission is not taken for damage.
    if path.is_dir():
        os.scandir(path).close()
    else:
        if not path.stat().st_size:
            raise MRMotionError("The file is empty. Copy or export it again.")
        path.open("rb").close()
        if not is_dicom(path):
            if suffix := volume_suffix(path):
                return library_for(suffix).read(path, suffix)
            raise MRMotionError(
                "It is not in a known format. Give a NIfTI, NRRD, MGZ, MetaImage or DICOM scan."
            )

    from mrmotion.scans.dicom import find_series
    from mrmotion.scans.dicom_volume import read_volume

    return read_volume(find_series(path))
