"""Saving the report on a volume."""

from mrmotion.scans.files import PathLike
from mrmotion.scans.geometry import orient_like, resample
from mrmotion_slicer.checking import checkVolume
from mrmotion_slicer.records import CheckRecord, CorrectionRecord
from mrmotion_slicer.volumes import Node, acquiredScan, scanFromVolume


def saveReport(volume: Node, path: PathLike, *, identify: bool = False) -> None:
    """Write the page, with the volume's correction if it has one. It is checked first if it has not been.

    Only with ``identify`` does the page show the volume's name, and the head around the brain.
    """
    from mrmotion.report.scan_page import Repair, write_report

    scan = acquiredScan(volume)
    repair, force = None, False
    if correction := CorrectionRecord.current(volume):
        result = correction.result
        repair = Repair(
            orient_like(scanFromVolume(correction.corrected), scan), result["message"], result["settings"]
        )
        force = result["options"]["force"]
    check = CheckRecord.current(volume) or checkVolume(volume, force=force)
    mask, scores = (
        resample(scanFromVolume(check.volume(role)), scan.shape, scan.affine, order=0)
        for role in ("mask", "motionMap")
    )
    name = volume.GetName() if identify else None
    write_report(
        path, scan, check.result, mask.voxels > 0, scores, repair=repair, name=name, whole_head=identify
    )
