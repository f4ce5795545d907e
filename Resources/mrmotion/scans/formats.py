"""Telling a scan's format from its file."""

from pathlib import Path

from mrmotion.errors import MRMotionError

NIBABEL_SUFFIXES = (".nii.gz", ".nii", ".mgz", ".mgh", ".hdr", ".img")
ITK_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd")
# Formats of one file, which can appear whole or not at all.
WRITABLE_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".mgz", ".mgh", ".mha")


def volume_suffix(path: Path) -> str:
    """The ending that names a volume's format, in lower case; empty for any other file.

    >>> volume_suffix(Path("T1.v2.NII.GZ"))
    '.nii.gz'
    """
    return next((end for end in NIBABEL_SUFFIXES + ITK_SUFFIXES if path.name.lower().endswith(end)), "")


def output_suffix(path: Path) -> str:
    if (suffix := volume_suffix(path)) not in WRITABLE_SUFFIXES:
        raise MRMotionError(f"Cannot write {path}: end its name with one of {', '.join(WRITABLE_SUFFIXES)}.")
    return suffix


def is_dicom(path: Path) -> bool:
    """DICOM files often have no ending, so look for the format's mark too."""
    if not path.is_file() or path.name.startswith("."):
        return False
    if path.suffix.lower() in (".dcm", ".ima"):
        return True
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def is_dicom_source(path: Path) -> bool:
    """Whether a path that stands for one scan is DICOM: only DICOM comes as a folder."""
    return path.is_dir() or is_dicom(path)
