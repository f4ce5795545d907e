"""The user's own slice views: what they show, and the map that we lay over it."""

from collections.abc import Sequence

import numpy as np
import slicer

from mrmotion_slicer.volumes import ROLE, Node, hasVoxels, sourceOf

BACKGROUND, FOREGROUND, LABEL = "backgroundVolume", "foregroundVolume", "labelVolume"
OWN_PREFIX = "MRMotion"  # of the comparison's views
MARGIN_MM = 4


def layers(name: str) -> Node:
    """The node that says which volumes the view ``name`` shows."""
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode")


def background(composite: Node) -> Node:
    return composite.GetNodeReference(BACKGROUND) if composite else None


def setLayer(composite: Node, layer: str, volume: Node) -> None:
    if composite.GetNodeReference(layer) is not volume:
        composite.SetNodeReferenceID(layer, volume.GetID() if volume else None)
        updateLegends(composite)


def updateLegends(composite: Node) -> None:
    """Legends heed only changes flagged as the user's. A real interaction would spread to linked views."""
    flags = composite.GetInteractionFlags()
    composite.SetInteractionFlags(composite.ForegroundVolumeFlag)
    composite.Modified()
    composite.SetInteractionFlags(flags)


def userViews() -> list[tuple[Node, Node]]:
    """The slice node and the layers of every view but the comparison's."""
    views = [(view, layers(view.GetLayoutName())) for view in slicer.util.getNodesByClass("vtkMRMLSliceNode")]
    return [each for each in views if each[1] and not each[0].GetLayoutName().startswith(OWN_PREFIX)]


def madeNames() -> set[str]:
    """The views that have a widget. While a scene opens, events are handled before they all do."""
    manager = slicer.app.layoutManager()
    return set(manager.sliceViewNames()) if manager else set()


def volumeOnScreen() -> Node:
    """The acquired volume that the user is looking at, or whose correction they are."""
    for _view, composite in sorted(userViews(), key=lambda each: not each[0].IsMappedInLayout()):
        if hasVoxels(volume := sourceOf(background(composite))):
            return volume
    return None


def show(volume: Node) -> None:
    for view, composite in userViews():
        if background(composite) is not volume:
            setLayer(composite, BACKGROUND, volume)
            fit(view)


def overlay(scores: Node, opacity: float, outline: Node) -> None:
    """Lay a map, and a mask's outline if there is one, over the volume that they were made from."""
    show(sourceOf(scores))
    for view, composite in userViews():
        setLayer(composite, FOREGROUND, scores)
        composite.SetForegroundOpacity(opacity)
        label = composite.GetNodeReference(LABEL)
        if outline:
            setLayer(composite, LABEL, outline)
            view.SetUseLabelOutline(True)
        elif label and label.GetAttribute(ROLE):
            setLayer(composite, LABEL, None)


def jumpTo(volume: Node, point: Sequence[float]) -> None:
    """Move the views to a point in RAS mm, given as if ``volume`` had no parent transform."""
    world = [0.0, 0.0, 0.0]
    volume.TransformPointToWorld(list(point), world)
    for view, _composite in userViews():
        view.JumpSliceByOffsetting(*world)


def fit(view: Node) -> None:
    if logic := slicer.app.applicationLogic().GetSliceLogic(view):
        logic.FitSliceToBackground()
        logic.SnapSliceOffsetToIJK()


def frame(view: Node, points: np.ndarray) -> None:
    """Pan and zoom until rows of world coordinates just fit the view."""
    toWorld = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())
    inPlane = (points - toWorld[:3, 3]) @ toWorld[:3, :2]
    low, high = inPlane.min(axis=0) - MARGIN_MM, inPlane.max(axis=0) + MARGIN_MM
    *size, depth = view.GetFieldOfView()
    view.SetXYZOrigin(*(low + high) / 2, 0)
    view.SetFieldOfView(*np.multiply(size, max((high - low) / size)), depth)
