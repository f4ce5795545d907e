"""The volumes that a correction adds to the scene."""

import json
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from mrmotion.scans import Scan
from mrmotion_slicer import display
from mrmotion_slicer.records import CorrectionRecord, allOrNothing
from mrmotion_slicer.volumes import Node, addVolume, scanFromVolume

DESCRIPTION = "MRMotion.Description"
SOURCE_INSTANCES = "MRMotion.SourceInstanceUIDs"


@allOrNothing()
def addCorrection(source: Node, result: dict[str, Any], scans: dict[str, Scan]) -> CorrectionRecord:
    """Store the worker's result. A rerun that only adds the uncertainty map joins the earlier one."""
    record = CorrectionRecord.current(source)
    if record and "uncertainty" in scans and not record.volume("uncertainty"):
        sameVoxels = np.array_equal(scanFromVolume(record.corrected).voxels, scans["corrected"].voxels)
        if sameVoxels and record.result["settings"] == result["settings"]:
            record.node.SetNodeReferenceID(
                "uncertainty", _addUncertainty(source, scans["uncertainty"]).GetID()
            )
            return record
    volumes = {
        "corrected": _addCorrected(source, scans["corrected"], result),
        "difference": _addDifference(source, scans["corrected"]),
    }
    if "uncertainty" in scans:
        volumes["uncertainty"] = _addUncertainty(source, scans["uncertainty"])
    return CorrectionRecord.add(result, source=source, **volumes)


def _addCorrected(source: Node, scan: Scan, result: dict[str, Any]) -> Node:
    settings = result["settings"]
    passes = _("1 pass") if settings["passes"] == 1 else _("{count} passes").format(count=settings["passes"])
    name = _("Motion-corrected {name} ({model}, {passes}, keep {keep:g})").format(
        name=source.GetName(),
        model=PureWindowsPath(settings["model"]).name,
        passes=passes,
        keep=settings["keep"],
    )
    if result["status"] == "already_fine":
        name = _("Unchanged copy of {name} (no motion found)").format(name=source.GetName())
    volume = addVolume(scan, source, "corrected", name)
    volume.SetDescription(result["description"])
    for attribute, value in {
        DESCRIPTION: result["description"],
        SOURCE_INSTANCES: source.GetAttribute("DICOM.instanceUIDs"),
        "MRMotion.SourceName": source.GetName(),
        "MRMotion.Settings": json.dumps(settings),
        "MRMotion.Status": result["status"],
    }.items():
        volume.SetAttribute(attribute, value)
    source.CreateDefaultDisplayNodes()
    display.copyWindow(source, volume)
    return volume


def _addDifference(source: Node, corrected: Scan) -> Node:
    from mrmotion.report.colours import difference_scale

    original = scanFromVolume(source)
    name = _("Correction of {name}, difference").format(name=source.GetName())
    volume = addVolume(original.with_voxels(corrected.voxels - original.voxels), source, "difference", name)
    display.applyScale(volume, difference_scale(original))
    display.pinScale(volume, levelOnly=True)
    return volume


def _addUncertainty(source: Node, scan: Scan) -> Node:
    from mrmotion.report.colours import uncertainty_scale

    volume = addVolume(
        scan, source, "uncertainty", _("Correction of {name}, uncertainty").format(name=source.GetName())
    )
    display.applyScale(volume, uncertainty_scale(scanFromVolume(source)))
    return volume
