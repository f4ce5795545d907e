"""Checking a volume inside Slicer, with nothing but the packages that Slicer ships."""

from dataclasses import asdict

import numpy as np
from slicer.i18n import tr as _

from mrmotion.scans.geometry import crop, view_like
from mrmotion_slicer import display
from mrmotion_slicer.records import CheckRecord, allOrNothing
from mrmotion_slicer.volumes import Node, acquiredScan, addVolume


@allOrNothing()
def checkVolume(volume: Node, *, model: str | None = None, force: bool = False) -> CheckRecord:
    """Judge the volume, and store the result with its maps and mask. On failure the scene is as it was."""
    # Imported on first use, to keep SciPy and Pillow out of Slicer's start-up.
    from mrmotion.dhogm.check import check
    from mrmotion.report.colours import MOTION, PUBLISHED

    result = check(acquiredScan(volume), model=model, force=force)
    head, name = result.head, volume.GetName()
    # The box round the brain takes a third of the memory of the whole grid.
    mask = view_like(crop(head.scan.with_voxels(head.mask.view(np.uint8)), head.box), head.source)
    maskName = _("Brain mask of {name}").format(name=name)
    volumes = {"mask": addVolume(mask, volume, "mask", maskName, className="vtkMRMLLabelMapVolumeNode")}
    volumes["mask"].GetDisplayNode().SetSliceIntersectionThickness(1)
    for role, scores, scale, title in [
        ("motionMap", result.motion_map(cropped=True), MOTION, _("Motion score")),
        ("publishedMap", result.published_map(cropped=True), PUBLISHED, _("DHoGM score")),
    ]:
        scores = scores.with_voxels(np.fmax(scores.voxels, scale.low - 1))  # in place of NaN
        volumes[role] = addVolume(scores, volume, role, _("{title} of {name}").format(title=title, name=name))
        display.applyScale(volumes[role], scale, title)
        display.pinScale(volumes[role])
        display.hideBelow(volumes[role], max(scale.floor, scale.low - 0.5))
    extras = {"cuboids": [asdict(each) for each in result.cuboid_regions()], "options": {"force": force}}
    return CheckRecord.add(result.to_dict() | extras, source=volume, **volumes)
