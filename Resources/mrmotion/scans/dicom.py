"""The series in a DICOM folder, and the choice of the 3D T1w among them."""

import re
import struct
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.errors import BytesLengthException, InvalidDicomError

from mrmotion.errors import MRMotionError
from mrmotion.scans.files import PathLike, files_under
from mrmotion.scans.formats import is_dicom
from mrmotion.scans.limits import DAMAGED

READ_ERRORS = (
    *(OSError, EOFError, ValueError, TypeError, KeyError, AttributeError, NotImplementedError),
    *(struct.error, InvalidDicomError, BytesLengthException),
)
_MIN_SLICES = 40
_T1_NAMES = re.compile(
    r"(?<![a-z])t1|mp2?[-_ ]?rage|spgr|bravo|(?<![a-z])(tf[el]|mpr)(?![a-z])", re.IGNORECASE
)
_OTHER_NAMES = re.compile(
    r"(?<![a-z])(t2|pd|tof|sw[ia]|dwi|dti|asl|bold|inv[12])|flair|scout|locali[sz]er|survey|map|angio",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Slice:
    """A file of a classic series, or a frame of an enhanced one."""

    file: Dataset
    frame: int | None

    def get(self, keyword: str, group: str) -> Any:
        """An attribute, which an enhanced file keeps in the functional group ``group``."""
        if self.frame is not None:
            shared = self.file.get("SharedFunctionalGroupsSequence") or []
            for groups in (self.file.PerFrameFunctionalGroupsSequence[self.frame], *shared):
                if groups.get(group):
                    return groups[group][0].get(keyword)
        return self.file.get(keyword)

    @property
    def position(self) -> np.ndarray:
        return self._vector("ImagePositionPatient", "PlanePositionSequence")

    @property
    def orientation(self) -> np.ndarray:
        return self._vector("ImageOrientationPatient", "PlaneOrientationSequence")

    @property
    def spacing(self) -> np.ndarray:
        return self._vector("PixelSpacing", "PixelMeasuresSequence")

    def _vector(self, keyword: str, group: str) -> np.ndarray:
        if not (value := self.get(keyword, group)):
            raise MRMotionError(f"The DICOM images have no {keyword}. Export the original MR series again.")
        return np.array(value, float)


@dataclass(frozen=True)
class Series:
    """The headers of one stack of images."""

    headers: tuple[Dataset, ...]

    @property
    def files(self) -> list[Path]:
        return [Path(str(header.filename)) for header in self.headers]

    @property
    def slices(self) -> list[Slice]:
        return [
            Slice(header, frame)
            for header in self.headers
            for frame in range(len(header.get("PerFrameFunctionalGroupsSequence") or ())) or [None]
        ]

    def __str__(self) -> str:
        first = self.headers[0]
        name = str(first.get("SeriesDescription") or first.get("ProtocolName") or "unnamed")
        return (
            f"series {first.get('SeriesNumber') or '?'} {name!r} ({len(self.slices)} slices, {self.files[0]})"
        )


def find_series(path: PathLike) -> Series:
    """The one 3D T1w under a folder, or the series that a file belongs to."""
    path = Path(path)
    if not path.is_dir():
        return _series_of(path)
    found = _group(filter(None, map(read_header, filter(is_dicom, files_under(path)))))
    if not found:
        raise MRMotionError(
            "No scan was found: the folder holds no DICOM images. Give a T1w's file, or its series' folder."
        )
    if len(found) == 1:
        return found[0]
    likely = [each for each in found if looks_like_3d_t1(each.headers[0], len(each.slices))]
    likely = [each for each in likely if "DERIVED" not in _image_type(each.headers[0])] or likely
    if len(likely) == 1:
        return likely[0]
    problem = f"{len(likely)} series that look" if likely else "no series that looks"
    choices = "; ".join(map(str, (likely or found)[:20]))
    raise MRMotionError(f"The folder holds {problem} like a 3D T1w. To choose, give one file of: {choices}.")


def read_header(path: Path) -> Dataset | None:
    """The header of an image, or ``None`` for a report, an index or a file that cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # scanners break the standard in many harmless ways
            header = dcmread(path, stop_before_pixels=True, force=True)
            return header if header.get("Rows") and header.get("Columns") and _stack(header) else None
    except READ_ERRORS:
        return None


def looks_like_3d_t1(header: Dataset, files: int) -> bool:
    """A guess from one header of a series of so many files. The gate has the last word."""
    first = Series((header,)).slices[0]
    if (
        header.get("Modality") != "MR"
        or header.get("MRAcquisitionType") == "2D"
        or max(files, int(header.get("NumberOfFrames") or 1)) < _MIN_SLICES
        or {"P", "PHASE"} & set(_image_type(header))
    ):
        return False
    name = str(header.get("SeriesDescription") or header.get("ProtocolName") or "")
    if _OTHER_NAMES.search(name):
        return False
    echo = first.get("EffectiveEchoTime", "MREchoSequence") or header.get("EchoTime") or np.inf
    return bool(_T1_NAMES.search(name)) or header.get("AcquisitionContrast") == "T1" or echo < 10


def _series_of(path: Path) -> Series:
    if (header := read_header(path)) is None:
        raise MRMotionError(f"It is not a readable DICOM image. {DAMAGED}")
    if int(header.get("NumberOfFrames") or 1) > 1:
        return Series((header,))
    siblings = filter(None, map(read_header, filter(is_dicom, sorted(path.parent.iterdir()))))
    return _group([header, *siblings])[0]


def _group(headers: Iterable[Dataset]) -> list[Series]:
    stacks: dict[tuple, dict] = defaultdict(dict)
    for header in headers:  # a second copy of a file counts once
        image = (header.get("SOPInstanceUID") or header.filename, str(header.get("ImagePositionPatient")))
        stacks[_stack(header)].setdefault(image, header)
    return [Series(tuple(images.values())) for images in stacks.values()]


def _stack(header: Dataset) -> tuple:
    """What the images of one stack share. A series may also hold other echoes, or the phase."""
    shared = [str(header.get(key)) for key in ("SeriesInstanceUID", "EchoNumbers", "Rows", "Columns")]
    return (*shared, _image_type(header))


def _image_type(header: Dataset) -> tuple[str, ...]:
    return tuple(header.get("ImageType") or ())
