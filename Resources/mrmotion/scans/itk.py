"""NRRD and MetaImage, and images already in memory, through SimpleITK."""

import errno
from pathlib import Path

import numpy as np
import SimpleITK

from mrmotion.errors import MRMotionError
from mrmotion.scans.limits import COLOUR, DAMAGED, several_volumes, volume_shape
from mrmotion.scans.scan import LPS_TO_RAS, Scan

# Named outright, because ITK would go by the case of the file's name.
_READERS = {".nrrd": "NrrdImageIO", ".nhdr": "NrrdImageIO", ".mha": "MetaImageIO", ".mhd": "MetaImageIO"}
_NIFTI_NOTES, _NOTES, _DICOM_NOTES = "ITK_FileNotes", "Description", "0008|2111"


def read(path: Path, suffix: str) -> Scan:
    try:
        reader = _opened(path, suffix)
        _single_volume(reader.GetSize(), reader.GetNumberOfComponents(), reader.GetPixelID())
        return from_itk(reader.Execute())
    except RuntimeError as error:
        if "allocate" in str(error):
            raise MemoryError from error
        broken_affine = "direction" in str(error) or "spacing" in str(error)
        raise MRMotionError(
            "Its affine (orientation and voxel size) is broken. Export it again."
            if broken_affine
            else DAMAGED
        ) from error


def read_description(path: Path, suffix: str) -> str:
    """The note in a file's header, if it can be read."""
    try:
        return _description(_opened(path, suffix))
    except RuntimeError:
        return ""


def from_itk(image: SimpleITK.Image) -> Scan:
    shape = _single_volume(image.GetSize(), image.GetNumberOfComponentsPerPixel(), image.GetPixelID())
    axes = np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = axes[:3, :3], image.GetOrigin()[:3]
    voxels = SimpleITK.GetArrayFromImage(image).reshape(shape[::-1]).T
    return Scan(voxels, LPS_TO_RAS @ affine, _description(image))


def to_itk(scan: Scan) -> SimpleITK.Image:
    affine = LPS_TO_RAS @ scan.affine
    image = SimpleITK.GetImageFromArray(scan.voxels.T)
    image.SetSpacing(scan.spacing.tolist())
    image.SetDirection((affine[:3, :3] / scan.spacing).ravel().tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    return image


def write(scan: Scan, path: Path, suffix: str, description: str) -> None:
    image = to_itk(scan)
    if description:
        image.SetMetaData(_NIFTI_NOTES if ".nii" in suffix else _NOTES, " ".join(description.split()))
    plain = path.with_name(f"scan{suffix}")
    try:
        SimpleITK.WriteImage(image, str(plain), useCompression=True, compressionLevel=1)
        SimpleITK.ReadImage(str(plain))  # ITK's writers do not all notice a full disk
    except RuntimeError as error:
        raise OSError(errno.EIO, "the disk is full or failed") from error
    plain.replace(path)


def _opened(path: Path, suffix: str) -> SimpleITK.ImageFileReader:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(_READERS.get(suffix, ""))
    reader.ReadImageInformation()
    return reader


def _description(header: SimpleITK.Image | SimpleITK.ImageFileReader) -> str:
    keys = filter(header.HasMetaDataKey, (_NIFTI_NOTES, _NOTES, _DICOM_NOTES))
    return next(map(header.GetMetaData, keys), "")


def _single_volume(size: tuple[int, ...], components: int, pixel: int) -> tuple[int, ...]:
    if components > 1 and pixel not in (SimpleITK.sitkComplexFloat32, SimpleITK.sitkComplexFloat64):
        is_colour = components in (3, 4) and pixel == SimpleITK.sitkVectorUInt8
        raise MRMotionError(COLOUR) if is_colour else several_volumes(components)
    return volume_shape(size)
