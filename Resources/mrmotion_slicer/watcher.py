"""Keeps the scene truthful, whichever module is open: no result stays on screen once it no longer holds."""

import functools
from collections.abc import Callable

import qt
import slicer
import vtk
from slicer.util import VTKObservationMixin

from mrmotion_slicer import compare, display, views
from mrmotion_slicer.records import CheckRecord, CorrectionRecord, Record
from mrmotion_slicer.volumes import ROLE, SCALAR, Node


class Watcher(VTKObservationMixin):
    """After any change that could matter it tidies the scene once, and then calls its ``listeners``."""

    def __init__(self) -> None:
        super().__init__()
        self.listeners: list[Callable[[], None]] = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._update)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.NodeAddedEvent, self.schedule)
        self.addObserver(scene, scene.NodeRemovedEvent, self.schedule)
        self.addObserver(scene, scene.EndBatchProcessEvent, self.schedule)
        self.addObserver(scene, scene.StartCloseEvent, self._onClosing)
        slicer.app.connect("aboutToQuit()", compare.restoreStartUpLayout)
        self._nodes = VTKObservationMixin()
        self._observed: list[Node] = []
        self._made: set[str] = set()
        self.schedule()

    def schedule(self, *_event: object) -> None:
        self._timer.start(0)

    def _update(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self._observeNodes()
        for record in [*CheckRecord.all(), *CorrectionRecord.all()]:
            if not record.source:
                record.remove()
                continue
            for helper in record.helperVolumes():
                helper.SetAndObserveTransformNodeID(record.source.GetTransformNodeID())
            self._hideWhereUntrue(record)
        if compare.isOpen() and set(compare.VIEWS) <= self._made:
            compare.fitBars()
            shown = compare.shown()
            if not shown or shown.source is not views.volumeOnScreen():
                compare.close()
        for listener in list(self.listeners):
            listener()

    def _hideWhereUntrue(self, record: Record) -> None:
        helpers = record.helperVolumes()
        for _view, composite in views.userViews():
            for layer in (views.FOREGROUND, views.LABEL):
                if composite.GetNodeReference(layer) in helpers:
                    ownScans = [record.volume(role) for role in record.pinned]
                    if views.background(composite) not in ownScans or not record.isCurrent:
                        views.setLayer(composite, layer, None)

    def _observeNodes(self) -> None:
        volumes = slicer.util.getNodesByClass(SCALAR)
        composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
        others = composites + slicer.util.getNodesByClass("vtkMRMLLayoutNode")
        made = views.madeNames()
        if (volumes + others, made) == (self._observed, self._made):
            return
        self._nodes.removeObservers()
        if any(volume.GetAttribute(ROLE) for volume in volumes):
            for composite in composites:  # of a scene just opened, or of a new view
                views.updateLegends(composite)
        self._observed, self._made = volumes + others, made
        for node in self._observed:
            self._nodes.addObserver(node, vtk.vtkCommand.ModifiedEvent, self.schedule)
        for volume in volumes:
            self._nodes.addObserver(volume, volume.ImageDataModifiedEvent, self.schedule)
            self._nodes.addObserver(volume, volume.TransformModifiedEvent, self.schedule)
            self._nodes.addObserver(volume, volume.DisplayModifiedEvent, self._onDisplayChanged)

    def _onDisplayChanged(self, volume: Node, _event: object) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        display.keepScale(volume)
        for record in CorrectionRecord.all():
            pair = [record.source, record.corrected]
            if all(pair) and volume in pair:
                pair.remove(volume)
                display.copyWindow(volume, *pair)

    def _onClosing(self, *_event: object) -> None:
        compare.close()  # while the scene still remembers the former layout


@functools.cache
def watcher() -> Watcher:
    return Watcher()
