"""NIfTI-1 and 2, Analyze and FreeSurfer's MGZ, through nibabel. isal is a much quicker gzip."""

import errno
import math
import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip, isal_zlib
from nibabel.filebasedimages import ImageFileError
from nibabel.freesurfer.mghformat import MGHError, footer_dtype
from nibabel.imageglobals import LoggingOutputSuppressor
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from mrmotion.errors import MRMotionError
from mrmotion.scans.limits import COLOUR, DAMAGED, volume_shape
from mrmotion.scans.scan import Scan

_READ_ERRORS: tuple[Any, ...] = (
    *(OSError, EOFError, zlib.error, isal_zlib.error, ValueError, TypeError, KeyError),
    *(ImageFileError, HeaderDataError, WrapStructError, MGHError),
)
_BEST_GZIP_RATIO = 1032
_MGH_TAG, _MGH_COMMAND = struct.Struct(">iq"), 3


def read(path: Path, suffix: str) -> Scan:
    try:
        with LoggingOutputSuppressor():
            return from_nibabel(nibabel.load(path)) if suffix in (".hdr", ".img") else _read_one(path, suffix)
    except _READ_ERRORS as error:
        if getattr(error, "errno", None) == errno.ENOMEM:  # from mapping the file
            raise MemoryError from error
        raise MRMotionError(DAMAGED) from error


def from_nibabel(image: Any) -> Scan:
    shape = volume_shape(image.shape)
    if image.get_data_dtype().names:
        raise MRMotionError(COLOUR)
    scan = Scan(np.asarray(image.dataobj).reshape(shape, order="F"), image.affine)
    if image.affine is not None and isinstance(image.header, nibabel.Nifti1Header):
        scan = replace(scan, description=image.header["descrip"].item().decode(errors="replace"))
        # Many files name the wrong unit, so it is believed only where it makes sense of the voxel size.
        factor = {1: 1e3, 3: 1e-3}.get(int(image.header["xyzt_units"]) % 8)
        if factor and 0.05 < scan.spacing.max() * factor < 50:
            return replace(scan, affine=np.diag([factor, factor, factor, 1]) @ scan.affine)
    return scan


def write(scan: Scan, path: Path, suffix: str, description: str) -> None:
    opened = (
        igzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if suffix.endswith("gz") else path.open("wb")
    )
    with opened as stream:
        if suffix in (".mgz", ".mgh"):
            stream.write(nibabel.MGHImage(scan.voxels, scan.affine).to_bytes())
            if description:  # where FreeSurfer keeps a file's history
                text = description.encode() + b"\0"
                stream.write(_MGH_TAG.pack(_MGH_COMMAND, len(text)) + text)
            return
        image = nibabel.Nifti1Image(scan.voxels, scan.affine)
        image.set_sform(scan.affine, "scanner")
        image.set_qform(scan.affine, "scanner", update_affine=False)
        image.header.set_xyzt_units("mm")
        image.header["descrip"] = description.encode()[:79].decode(errors="ignore").encode()
        image.to_stream(stream)  # type: ignore[arg-type]


def _read_one(path: Path, suffix: str) -> Scan:
    """Read from a stream of our own: nibabel goes by the name's case, and stops short of gzip's checksum."""
    with path.open("rb") as file:
        zipped = file.peek(2)[:2] == b"\x1f\x8b"
        stream: Any = igzip.GzipFile(fileobj=file) if zipped else file
        image: Any
        if suffix in (".mgz", ".mgh"):
            image = nibabel.MGHImage.from_stream(stream)
        elif nibabel.Nifti2Header.may_contain_header(stream.read(540)):
            image = nibabel.Nifti2Image.from_stream(stream)
        else:
            image = nibabel.Nifti1Image.from_stream(stream)
        needed = math.prod(volume_shape(image.shape)) * image.get_data_dtype().itemsize
        if needed > path.stat().st_size * (_BEST_GZIP_RATIO if zipped else 1):
            raise MRMotionError(DAMAGED)
        scan = from_nibabel(image)
        if suffix in (".mgz", ".mgh"):
            scan = replace(scan, description=_first_command(stream, image.header))
        while zipped and stream.read(1 << 20):
            pass
    # An uncompressed file is mapped, and would change under us if it were written to.
    return scan if zipped else replace(scan, voxels=scan.voxels.copy(order="K"))


def _first_command(stream: Any, header: Any) -> str:
    """What `write` puts after an MGH file's footer."""
    stream.seek(header.get_footer_offset() + footer_dtype.itemsize)
    tag, text = stream.read(_MGH_TAG.size), stream.read(80)
    ours = tag[:4] == _MGH_COMMAND.to_bytes(4)
    return text.rstrip(b"\0").decode(errors="replace") if ours else ""
