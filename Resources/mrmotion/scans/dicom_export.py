"""Writing a corrected scan back into its study, as a new DERIVED MR series."""

import copy
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid
from pydicom.valuerep import format_number_as_ds

from mrmotion.errors import MRMotionError
from mrmotion.scans.dicom import Series, Slice, read_header
from mrmotion.scans.dicom_volume import stack_slices
from mrmotion.scans.files import PathLike, atomic_write
from mrmotion.scans.geometry import view_like
from mrmotion.scans.scan import Scan

SERIES_PREFIX = "DERIVED motion-corrected"  # in front, because a series list cuts descriptions short
SERIES_NUMBER_STEP = 1000
OTHER_FORMATS = "Save the scan as NIfTI or NRRD instead."

# Only these are carried over. Vendors' private tags describe the acquired pixels, and would mislead.
REQUIRED = """PatientName PatientID PatientBirthDate PatientSex StudyInstanceUID StudyDate StudyTime StudyID
    ReferringPhysicianName AccessionNumber PositionReferenceIndicator PatientPosition ScanOptions
    MRAcquisitionType RepetitionTime EchoTime EchoTrainLength SliceThickness""".split()  # noqa: SIM905
OPTIONAL = """IssuerOfPatientID OtherPatientIDsSequence PatientAge PatientSize PatientWeight
    PatientIdentityRemoved DeidentificationMethod DeidentificationMethodCodeSequence StudyDescription
    TimezoneOffsetFromUTC FrameOfReferenceUID BodyPartExamined ProtocolName AcquisitionDate AcquisitionTime
    ScanningSequence SequenceVariant SequenceName InversionTime FlipAngle MagneticFieldStrength ImagedNucleus
    PixelBandwidth ContrastBolusAgent""".split()  # noqa: SIM905


def export_dicom(
    scan: Scan, source_files: Iterable[PathLike], folder: PathLike, *, description: str = ""
) -> list[Path]:
    """Write ``scan`` into the new ``folder``, one file a slice, and return the files.

    ``source_files`` are the series that it was made from, classic or enhanced. The new series has their
    patient, study, frame of reference and slices, and new UIDs. ``description`` says how it was derived.
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MRMotionError(f"{folder} is not empty. Choose a new or empty folder for the series.")
    slices, affine = stack_slices(_read_slices(source_files))
    voxels = _on_source_grid(scan, slices, affine)
    series = _series(slices[0], description)
    stored_type, slope = _describe_pixels(voxels, series)
    names = [f"{number:04d}.dcm" for number in range(1, len(slices) + 1)]
    with atomic_write(folder) as partial:
        partial.mkdir()
        for index, (source, name) in enumerate(zip(slices, names, strict=True)):
            pixels = np.rint(voxels[:, :, index].T / slope).astype(stored_type)
            _image(series, source, index + 1, pixels).save_as(partial / name, enforce_file_format=True)
        if folder.exists():
            folder.rmdir()  # Windows cannot rename onto even an empty folder
    return [folder / name for name in names]


def _read_slices(files: Iterable[PathLike]) -> list[Slice]:
    headers = []
    for path in dict.fromkeys(map(Path, files)):
        if (header := read_header(path)) is None:
            raise MRMotionError(f"Cannot read the source DICOM file {path}. {OTHER_FORMATS}")
        headers.append(header)
    if len({header.get("SeriesInstanceUID") for header in headers}) != 1:
        raise MRMotionError(f"The source files are not one DICOM series. {OTHER_FORMATS}")
    return Series(tuple(headers)).slices


def _on_source_grid(scan: Scan, slices: list[Slice], affine: np.ndarray) -> np.ndarray:
    """The voxels as [column, row, slice] of the source, whose frame of reference holds only on its grid."""
    shape = (slices[0].file.Columns, slices[0].file.Rows, len(slices))
    source = Scan(np.broadcast_to(np.float32(0), shape), affine)
    scan = view_like(scan, source)
    corners = np.array([[*np.multiply(corner, shape), 1] for corner in np.ndindex(2, 2, 2)])
    if scan.shape != shape or np.abs(corners @ (scan.affine - affine).T).max() > source.spacing.min() / 4:
        raise MRMotionError(
            f"Moved, cropped or resampled, the scan no longer lies on its DICOM slices. {OTHER_FORMATS}"
        )
    return scan.voxels


def _series(source: Slice, description: str) -> Dataset:
    """All that the new slices have in common."""
    series = Dataset()
    source.file.decode()
    series.SpecificCharacterSet = "ISO_IR 192"
    for keyword in REQUIRED:
        setattr(series, keyword, None)
    for keyword in REQUIRED + OPTIONAL:
        if keyword in source.file and not source.file[keyword].is_empty:
            series[keyword] = copy.deepcopy(source.file[keyword])
    if source.frame is not None:
        _add_enhanced_timing(series, source)
    series.setdefault("FrameOfReferenceUID", generate_uid())
    series.setdefault("ScanningSequence", "RM")
    series.setdefault("SequenceVariant", "NONE")
    if "IR" in series.ScanningSequence:
        series.setdefault("InversionTime", None)
    else:
        series.pop("InversionTime", None)
    if "BodyPartExamined" not in series:
        series.BodyPartExamined = "BRAIN"

    now = datetime.now()
    series.SeriesDate = series.ContentDate = now.strftime("%Y%m%d")
    series.SeriesTime = series.ContentTime = now.strftime("%H%M%S")
    series.SOPClassUID, series.Modality = MRImageStorage, "MR"
    series.SeriesInstanceUID = generate_uid()
    series.SeriesNumber = (int(source.file.get("SeriesNumber") or 0) + SERIES_NUMBER_STEP) % 2**31
    series.SeriesDescription = _shorten(f"{SERIES_PREFIX} {source.file.get('SeriesDescription') or ''}", 64)
    series.ImageType = ["DERIVED", "SECONDARY", "OTHER"]
    series.DerivationDescription = _shorten(description or "Motion-corrected by MRMotion", 1024)
    series.ImageComments = "Motion-corrected by software, not acquired. Read it beside the original series."
    series.Manufacturer = "MRMotion"
    series.ImageOrientationPatient = _decimals(source.orientation)
    series.PixelSpacing = _decimals(source.spacing)
    return series


def _add_enhanced_timing(series: Dataset, source: Slice) -> None:
    for keyword, stored_as, group in [
        ("SliceThickness", "SliceThickness", "PixelMeasuresSequence"),
        ("RepetitionTime", "RepetitionTime", "MRTimingAndRelatedParametersSequence"),
        ("FlipAngle", "FlipAngle", "MRTimingAndRelatedParametersSequence"),
        ("EchoTime", "EffectiveEchoTime", "MREchoSequence"),
    ]:
        if (value := source.get(stored_as, group)) is not None:
            setattr(series, keyword, _decimals([value])[0])


def _describe_pixels(voxels: np.ndarray, series: Dataset) -> tuple[np.dtype, np.float32]:
    """A 16-bit type, and the slope that spreads the values over it and gives back the source's scale."""
    lowest, highest = float(voxels.min()), float(voxels.max())
    signed = lowest < 0
    stored_type = np.dtype("<i2" if signed else "<u2")
    # A power of two leaves whole numbers whole.
    slope = 2.0 ** np.ceil(np.log2((max(highest, -lowest) or 1) / np.iinfo(stored_type).max))
    series.RescaleSlope, series.RescaleIntercept, series.RescaleType = _decimals([slope])[0], "0", "US"
    bright = float(np.percentile(voxels[::2, ::2, ::2], 99.5))
    series.WindowCenter, series.WindowWidth = _decimals([bright / 2, max(bright, 1)])
    series.Columns, series.Rows = voxels.shape[:2]
    series.SamplesPerPixel, series.PhotometricInterpretation = 1, "MONOCHROME2"
    series.BitsAllocated, series.BitsStored, series.HighBit = 16, 16, 15
    series.PixelRepresentation = int(signed)
    return stored_type, np.float32(slope)


def _image(series: Dataset, source: Slice, number: int, pixels: np.ndarray) -> Dataset:
    image = Dataset()
    image.update(series)
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    image.SOPInstanceUID = generate_uid()
    image.InstanceNumber = number
    image.ImagePositionPatient = _decimals(source.position)
    reference = Dataset()
    reference.ReferencedSOPClassUID = source.file.SOPClassUID
    reference.ReferencedSOPInstanceUID = source.file.SOPInstanceUID
    if source.frame is not None:
        reference.ReferencedFrameNumber = source.frame + 1
    image.SourceImageSequence = [reference]
    image.PixelData = pixels.tobytes()
    return image


def _decimals(values: Iterable) -> list[str]:
    return [format_number_as_ds(float(value)) for value in values]


def _shorten(text: str, limit: int) -> str:
    """Cut to ``limit`` bytes. A backslash would split the value in two."""
    return text.replace("\\", "/").encode()[:limit].decode(errors="ignore").strip()
