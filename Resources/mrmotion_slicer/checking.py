"""Checking a volume inside Slicer, with nothing but the packages that Slicer ships."""

import numpy as np
from slicer.i18n import tr as _

from mrmotion.scans.geometry import bounding_box, crop, orient_like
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
    mask = orient_like(head.scan.with_voxels(head.mask.astype(np.uint8)), head.source)
    box = bounding_box(mask.voxels, 2)  # a third of the memory of the whole grid
    volumes = {
        "mask": addVolume(
            crop(mask, box),
            volume,
            "mask",
            _("Brain mask of {name}").format(name=name),
            className="vtkMRMLLabelMapVolumeNode",
        )
    }
    volumes["mask"].GetDisplayNode().SetSliceIntersectionThickness(1)
    for role, scores, scale, title in [
        ("motionMap", result.motion_map(), MOTION, _("Motion score")),
        ("publishedMap", result.published_map(), PUBLISHED, _("DHoGM score")),
    ]:
        scores = crop(scores, box)
        scores = scores.with_voxels(np.nan_to_num(scores.voxels, nan=scale.low - 1))
        volumes[role] = addVolume(scores, volume, role, _("{title} of {name}").format(title=title, name=name))
        display.applyScale(volumes[role], scale, title)
        display.pinScale(volumes[role])
        display.hideBelow(volumes[role], max(scale.floor, scale.low - 0.5))
    return CheckRecord.add({**result.to_dict(), "options": {"force": force}}, source=volume, **volumes)
