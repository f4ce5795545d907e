"""Putting a correction's result into the panel's widgets."""

from typing import Any

from slicer.i18n import tr as _

from MAMOCSlicerLib.export import cameFromDicom
from mrmotion_slicer.records import CorrectionRecord
from mrmotion_slicer.volumes import Node


def drawResult(ui: Any, record: CorrectionRecord, comparing: bool) -> None:
    result = record.result
    ui.statusLabel.text = {
        "corrected": _("Corrected"),
        "already_fine": _("No correction was needed"),
        "too_damaged": _("Too damaged to trust"),
    }[result["status"]]
    ui.outcomeLabel.text = result["message"]
    ui.provenanceLabel.text = _("New volume: {name}\nComputed on: {device}").format(
        name=record.corrected.GetName(), device=result["settings"]["device"]
    )
    ui.compareButton.text = _("Back to my layout") if comparing else _("Compare side by side")
    ui.exportButton.visible = cameFromDicom(record.corrected)


def hint(volume: Node) -> str:
    """What to say of a volume that has no correction to show."""
    if not volume:
        return _("Load a 3D T1-weighted brain scan, or MRMotionMoved from Sample Data.")
    if CorrectionRecord.latest(volume):
        return _("This volume or its correction has changed since it was made. Correct it again.")
    return _("Correct makes a new volume, and never changes the original.")
