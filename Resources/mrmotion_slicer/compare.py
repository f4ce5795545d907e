"""The comparison: original, corrected and difference, side by side in three linked views of their own."""

from html import escape

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from mrmotion_slicer import views
from mrmotion_slicer.records import SCRIPTED, CorrectionRecord
from mrmotion_slicer.volumes import Node, nonzeroPoints

LAYOUT_ID = 67761
VIEW_GROUP = 67761  # views are linked only within a group
VIEWS = ORIGINAL, CORRECTED, CHANGE = tuple(
    views.OWN_PREFIX + name for name in ("Original", "Corrected", "Change")
)
COLOURS = ("#c8c8c8", "#f0c060", "#9cc0e8")
ORIENTATIONS = ("Axial", "Coronal", "Sagittal")
START_UP_LAYOUT = "MainWindow/layout"


def registerLayout() -> None:
    """A scene keeps only the layout's number, so this must come before any is opened."""
    if not (manager := slicer.app.layoutManager()):
        return
    labels = (_("Original"), _("Corrected (derived)"), _("Difference"))
    # Linked views share a field of view, so only equal widths give them one zoom.
    items = [
        f'<item><view class="vtkMRMLSliceNode" singletontag="{name}" horizontalStretch="1">'
        f'<property name="orientation" action="default">Axial</property>'
        f'<property name="viewlabel" action="default">{escape(label)}</property>'
        f'<property name="viewcolor" action="default">{colour}</property>'
        f'<property name="viewgroup" action="default">{VIEW_GROUP}</property></view></item>'
        for name, label, colour in zip(VIEWS, labels, COLOURS, strict=True)
    ]
    layout = manager.layoutLogic().GetLayoutNode()
    layout.AddLayoutDescription(LAYOUT_ID, f'<layout type="horizontal">{"".join(items)}</layout>')


def isOpen() -> bool:
    manager = slicer.app.layoutManager()
    return bool(manager) and manager.layout == LAYOUT_ID


def fitBars() -> None:
    """Make room for whole labels, where Slicer expects a letter. One view says where the slice is."""
    for name in VIEWS:
        controller = slicer.app.layoutManager().sliceWidget(name).sliceController()
        label, slider = controller.viewLabel(), controller.sliceOffsetSlider()
        label.minimumWidth = max(label.minimumWidth, label.sizeHint.width())
        slider.spinBoxVisible = name == ORIGINAL
        slider.minimumWidth = slider.minimumSizeHint.width()


def shown() -> CorrectionRecord | None:
    """The correction on screen, if it is up to date and each view shows what its label says."""
    original, corrected, change = (views.background(views.layers(name)) for name in VIEWS)
    record = CorrectionRecord.current(original) if isOpen() else None
    if record and change in record.helperVolumes():
        return record if corrected is (original if isFlipped() else record.corrected) else None
    return None


def isFlipped() -> bool:
    """Whether the middle view is labelled as the original."""
    return _slice(CORRECTED).GetLayoutLabel() == _slice(ORIGINAL).GetLayoutLabel()


def show(record: CorrectionRecord, *, orientation: str = "Axial", uncertainty: bool = False) -> None:
    if not (manager := slicer.app.layoutManager()):
        return
    sameScan = isOpen() and views.background(views.layers(ORIGINAL)) is record.source
    views.show(record.source)
    if not isOpen():
        _memory().SetParameter("formerLayout", str(manager.layout))
        registerLayout()
        manager.setLayout(LAYOUT_ID)

    _fill(ORIGINAL, record.source, _("Original"))
    flip(record, toOriginal=False)
    if uncertainty and record.volume("uncertainty"):
        _fill(CHANGE, record.volume("uncertainty"), _("Uncertainty"))
    else:
        _fill(CHANGE, record.volume("difference"), _("Difference"))

    for name in VIEWS:
        _slice(name).SetViewGroup(VIEW_GROUP)
        composite = views.layers(name)
        composite.SetLinkedControl(True)
        composite.SetHotLinkedControl(True)
        composite.SetDoPropagateVolumeSelection(False)
    if not sameScan or _slice(ORIGINAL).GetOrientation() != orientation:
        for name in VIEWS:
            _slice(name).SetOrientation(orientation)
        brain = nonzeroPoints(record.volume("difference"))
        _fit(brain)
        qt.QTimer.singleShot(0, lambda: _fit(brain))  # new views get their size only from the event loop


def flip(record: CorrectionRecord, *, toOriginal: bool) -> None:
    """Put the original or the corrected volume in the middle view, under its own label."""
    if toOriginal:
        _fill(CORRECTED, record.source, _("Original"))
    else:
        _fill(CORRECTED, record.corrected, _("Corrected (derived)"))


def close() -> None:
    """Go back to the layout that the user had."""
    if isOpen():
        slicer.app.layoutManager().setLayout(_formerLayout())


def restoreStartUpLayout() -> None:
    """On quitting, Slicer stores the layout on screen as the one to start with."""
    if slicer.util.settingsValue(START_UP_LAYOUT, 0, converter=int) == LAYOUT_ID:
        qt.QSettings().setValue(START_UP_LAYOUT, _formerLayout())


def _formerLayout() -> int:
    return int(_memory().GetParameter("formerLayout") or slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)


def _slice(name: str) -> Node:
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def _fill(name: str, volume: Node, label: str) -> None:
    views.setLayer(views.layers(name), views.BACKGROUND, volume)
    views.setLayer(views.layers(name), views.FOREGROUND, None)
    _slice(name).SetLayoutLabel(label)


def _fit(points: np.ndarray) -> None:
    """Fit the views to what was corrected, at the slice that the user was reading in that plane."""
    for view in map(_slice, VIEWS):
        views.fit(view)
        if len(points):
            views.frame(view, points)
        for theirs, _composite in views.userViews():
            if theirs.GetOrientation() == view.GetOrientation():
                view.SetSliceOffset(theirs.GetSliceOffset())
                break


def _memory() -> Node:
    node = slicer.mrmlScene.GetSingletonNode("MRMotionComparison", SCRIPTED)
    if not node:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetName("MRMotion comparison")
        node.SetSingletonTag("MRMotionComparison")
        node = slicer.mrmlScene.AddNode(node)
    return node
