"""Getting a corrected volume out of Slicer, marked as derived."""

from itertools import count
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from MAMOCSlicerLib.outputs import DESCRIPTION, SOURCE_INSTANCES
from mrmotion.errors import MRMotionError
from mrmotion.scans.files import PathLike
from mrmotion_slicer.volumes import Node, fileOf, scanFromVolume, sourceOf


def cameFromDicom(corrected: Node) -> bool:
    return bool(corrected.GetAttribute(SOURCE_INSTANCES))


def exportDicom(corrected: Node, folder: PathLike) -> None:
    from mrmotion.scans.dicom_export import export_dicom

    description = _description(corrected)
    if not cameFromDicom(corrected):
        raise MRMotionError(
            _("The original was not loaded from the DICOM database. Save as NIfTI or NRRD instead.")
        )
    files = [
        slicer.dicomDatabase.fileForInstance(uid) for uid in corrected.GetAttribute(SOURCE_INSTANCES).split()
    ]
    if not all(files):
        raise MRMotionError(
            _("The original is no longer in the DICOM database. Import it again, or save as NIfTI.")
        )
    export_dicom(scanFromVolume(corrected), files, folder, description=description)


def saveVolume(corrected: Node, path: PathLike) -> None:
    from mrmotion.scans.io import save_scan

    description, original = _description(corrected), fileOf(sourceOf(corrected))
    if original and Path(path).exists() and original.samefile(path):
        raise MRMotionError(_("That is the original scan's own file. Choose another name."))
    save_scan(scanFromVolume(corrected), path, description=description)


def freshFolder(parent: PathLike) -> Path:
    """A name for the series' folder that nothing in ``parent`` has."""
    candidates = (Path(parent, f"motion-corrected-{number}") for number in count(1))
    return next(folder for folder in candidates if not folder.exists())


def _description(corrected: Node) -> str:
    if not (description := corrected.GetAttribute(DESCRIPTION)):
        raise MRMotionError(_("This is not a corrected volume. Choose one that Correct has made."))
    return description
