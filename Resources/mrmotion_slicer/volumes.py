"""Between Slicer's volume nodes and the core's scans."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.scans.formats import volume_suffix
from mrmotion.scans.geometry import in_row_order
from mrmotion.scans.mark import CORRECTED

Node = Any
"""An MRML node. Slicer's wrapped classes carry no types."""

SCALAR = "vtkMRMLScalarVolumeNode"
ROLE = "MRMotion.Role"  # the attribute that marks a volume as made by us
SOURCE = "MRMotion.Source"  # the reference to the volume that it was made from
DERIVATION_TAG = "0008,2111"
STEP = 6

_checksums: dict[str, tuple[tuple[int, bool], int]] = {}


def scanFromVolume(volume: Node) -> Scan:
    """A view of the voxels, not a copy, placed as if the volume had no parent transform."""
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return Scan(slicer.util.arrayFromVolume(volume).T, slicer.util.arrayFromVTKMatrix(matrix))


def acquiredScan(volume: Node) -> Scan:
    """The scan to check or correct, or an error that says why this volume cannot be one."""
    if not hasVoxels(volume):
        raise MRMotionError(_("Choose a volume that holds a 3D T1-weighted brain scan."))
    if volume.GetAttribute(ROLE) or _fileDescription(volume).startswith(CORRECTED):
        raise MRMotionError(
            _(
                "This volume was made by MRMotion, so choose the original. Smoothing fools the check, "
                "and a corrected scan's score would say nothing about the repair."
            )
        )
    return scanFromVolume(volume)


def fileOf(volume: Node) -> Path | None:
    """The file that the volume was loaded from or last saved to, if it is still there."""
    storage = volume.GetStorageNode() if volume else None
    path = Path(storage.GetFileName() or "") if storage else None
    return path if path and path.is_file() else None


def _fileDescription(volume: Node) -> str:
    """Slicer keeps no header's note, so it is read again."""
    instances = volume.GetAttribute("DICOM.instanceUIDs")
    if instances and slicer.dicomDatabase.isOpen:
        return slicer.dicomDatabase.instanceValue(instances.split()[0], DERIVATION_TAG)
    if not (path := fileOf(volume)):
        return ""
    from mrmotion.scans.itk import read_description

    return read_description(path, volume_suffix(path))


def hasVoxels(volume: Node) -> bool:
    image = volume.GetImageData() if volume and volume.GetClassName() == SCALAR else None
    return bool(image and image.GetPointData().GetScalars() and image.GetNumberOfScalarComponents() == 1)


def acquiredVolumes() -> list[Node]:
    return [
        each
        for each in slicer.util.getNodesByClass(SCALAR)
        if hasVoxels(each) and not each.GetAttribute(ROLE)
    ]


def sourceOf(volume: Node) -> Node:
    """The volume that one of ours was made from; any other stands for itself."""
    return volume.GetNodeReference(SOURCE) if volume and volume.GetAttribute(ROLE) else volume


def nonzeroPoints(volume: Node) -> np.ndarray:
    """Rows of world coordinates, a few voxels apart, where the volume is not zero."""
    scan = scanFromVolume(volume)
    indices = STEP * np.argwhere(scan.voxels[::STEP, ::STEP, ::STEP])
    points = vtk.vtkPoints()
    points.SetData(numpy_to_vtk(indices @ scan.affine[:3, :3].T + scan.affine[:3, 3], deep=True))
    toWorld, placed = vtk.vtkGeneralTransform(), vtk.vtkPoints()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(volume.GetParentTransformNode(), None, toWorld)
    toWorld.TransformPoints(points, placed)
    return vtk_to_numpy(placed.GetData()).copy()


def addVolume(scan: Scan, source: Node, role: str, name: str, *, className: str = SCALAR) -> Node:
    """A new volume under the source's study and transform. A clone would inherit its DICOM identity."""
    scene = slicer.mrmlScene
    volume = getattr(slicer, className)()
    volume.SetName(scene.GenerateUniqueName(name))
    volume.SetAttribute(ROLE, role)
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(scan.affine))
    scene.AddNode(volume)
    volume.CreateDefaultDisplayNodes()
    if className == SCALAR:
        volume.GetDisplayNode().AutoWindowLevelOff()  # before the voxels come, to spare it a histogram
    slicer.util.updateVolumeFromArray(volume, in_row_order(scan.voxels.T))
    volume.SetNodeReferenceID(SOURCE, source.GetID())
    volume.SetAndObserveTransformNodeID(source.GetTransformNodeID())
    hierarchy = scene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(source)
    hierarchy.CreateItem(hierarchy.GetItemParent(item) if item else hierarchy.GetSceneItemID(), volume)
    return volume


def removeVolume(volume: Node) -> None:
    """Remove a volume with its display and storage nodes."""
    parts = [volume.GetNthDisplayNode(index) for index in range(volume.GetNumberOfDisplayNodes())]
    for node in [volume, *reversed(parts), volume.GetStorageNode()]:
        if node and node.GetScene():
            slicer.mrmlScene.RemoveNode(node)


def fingerprint(volume: Node) -> dict[str, Any]:
    """JSON values that change when the voxels or their places do, but not on saving and reopening."""
    scan = scanFromVolume(volume)
    voxels, affine = scan.voxels.T, scan.affine
    mirrored = bool(np.linalg.det(affine) < 0)
    if mirrored:  # Slicer reverses the slices of such a volume when it loads one
        voxels = voxels[::-1]
        affine = affine @ [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, len(voxels) - 1], [0, 0, 0, 1]]
    stamp = volume.GetImageData().GetMTime(), mirrored
    if _checksums.get(volume.GetID(), (None,))[0] != stamp:
        _checksums[volume.GetID()] = stamp, zlib.crc32(np.ascontiguousarray(voxels).data)
    return {"crc": _checksums[volume.GetID()][1], "shape": list(scan.shape), "affine": affine.tolist()}


def isUnchanged(volume: Node, before: dict[str, Any]) -> bool:
    if not hasVoxels(volume):
        return False
    now = fingerprint(volume)
    samePlace = np.allclose(now["affine"], before["affine"], rtol=0, atol=1e-3)
    return samePlace and (now["crc"], now["shape"]) == (before["crc"], before["shape"])
