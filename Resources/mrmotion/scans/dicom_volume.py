"""A DICOM series as a volume: classic or enhanced multiframe, compressed or not."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import dcmread
from pydicom.uid import ImplicitVRLittleEndian

from mrmotion.errors import MRMotionError
from mrmotion.scans.dicom import READ_ERRORS, Series, Slice
from mrmotion.scans.limits import COLOUR, checked_affine, several_volumes, volume_shape
from mrmotion.scans.scan import LPS_TO_RAS, Scan


def read_volume(series: Series) -> Scan:
    """The voxels as [column, row, slice], rescaled as the headers say."""
    header = series.headers[0]
    if not str(header.get("PhotometricInterpretation") or "MONOCHROME").startswith("MONOCHROME"):
        raise MRMotionError(COLOUR)
    slices = series.slices
    shape = volume_shape(
        (header.Columns, header.Rows, max(len(slices), int(header.get("NumberOfFrames") or 1)))
    )
    slices, affine = stack_slices(slices)

    places = defaultdict(list)
    for index, each in enumerate(slices):
        places[str(each.file.filename)].append(index)
    voxels = np.empty((len(slices), shape[1], shape[0]), np.float32)
    for name, indices in places.items():
        try:
            frames = _stored_values(slices[indices[0]]).reshape(-1, *voxels.shape[1:])
            for index in indices:
                slope, intercept = _rescale(slices[index])
                voxels[index] = frames[slices[index].frame or 0] * slope + intercept
        except (*READ_ERRORS, RuntimeError, IndexError) as error:
            raise MRMotionError(
                f"The pixels of {Path(name).name} are truncated or damaged. Copy or export the series again."
            ) from error
    return Scan(voxels.T, affine, str(header.get("DerivationDescription") or ""))


def stack_slices(slices: Sequence[Slice]) -> tuple[list[Slice], np.ndarray]:
    """Put the slices in order along their normal, and give the affine of [column, row, slice]."""
    orientations = np.array([each.orientation for each in slices])
    orientation = np.median(orientations, axis=0)
    # Reformatted series often start with one picture that shows where the slices lie.
    parallel = [
        each for each, own in zip(slices, orientations, strict=True) if abs(own - orientation).max() < 0.01
    ]
    if len(parallel) < max(len(slices) - 1, 2):
        raise MRMotionError(
            "Its slices are not one parallel stack, as in a localiser. Give the 3D T1w series."
        )
    normal = np.cross(*orientation.reshape(2, 3))
    ordered = sorted(parallel, key=lambda each: each.position @ normal)
    positions = np.array([each.position for each in ordered])
    gaps = np.diff(positions @ normal)
    if repeats := np.count_nonzero(gaps < 0.01):
        count = round(len(ordered) / (len(ordered) - repeats))
        if count > 1:
            raise several_volumes(count)
        raise MRMotionError(
            "Some DICOM slices are there twice. Export the series again into an empty folder."
        )
    step = np.percentile(gaps, 25)
    if abs(gaps - step).max() > 0.2 * step:
        missing = int((np.round(gaps / step) - 1).clip(0).sum())
        cause = f"DICOM slices are missing ({missing} of {len(ordered) + missing})" if missing else ""
        raise MRMotionError(
            f"{cause or 'Its slices are unevenly spaced'}. Copy or export the whole series again."
        )
    affine = np.eye(4)
    affine[:3, :2] = orientation.reshape(2, 3).T * ordered[0].spacing[::-1]
    affine[:3, 2] = (positions[-1] - positions[0]) / (len(ordered) - 1)
    affine[:3, 3] = positions[0]
    return ordered, checked_affine(LPS_TO_RAS @ affine)


def _rescale(each: Slice) -> tuple[float, float]:
    group = "PixelValueTransformationSequence"
    return float(each.get("RescaleSlope", group) or 1), float(each.get("RescaleIntercept", group) or 0)


def _stored_values(each: Slice) -> np.ndarray:
    """Every frame of the file that holds a slice, before rescaling."""
    path = str(each.file.filename)
    syntax = each.file.file_meta.get("TransferSyntaxUID", ImplicitVRLittleEndian)
    if not syntax.is_compressed:
        with warnings.catch_warnings(action="ignore"):
            dataset = dcmread(path, force=True)
            dataset.file_meta.TransferSyntaxUID = syntax
            return dataset.pixel_array

    # pydicom needs plug-ins for lossless JPEG, the commonest compression; SimpleITK has every decoder.
    import SimpleITK

    values = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path, imageIO="GDCMImageIO"))
    slope, intercept = _rescale(Slice(each.file, None if each.frame is None else 0))
    return (values - intercept) / slope  # it has rescaled all frames as the first
