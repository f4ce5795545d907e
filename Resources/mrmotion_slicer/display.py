"""How our volumes are coloured: fixed scales, with a legend."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import slicer

from mrmotion_slicer.volumes import Node

if TYPE_CHECKING:
    from mrmotion.report.colours import Scale

COLOURS = "MRMotion.Colours"
PINNED = "MRMotion.PinnedWindow"


def applyScale(volume: Node, scale: Scale, title: str = "") -> None:
    """Colour a volume by ``scale``. A titled legend stands at the side; one without lies under the slice."""
    display = volume.GetDisplayNode()
    display.SetAndObserveColorNodeID(_colourTable(scale).GetID())
    display.SetWindowLevelMinMax(scale.low, scale.high)

    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(volume)
    legend.SetTitleText(title)
    legend.SetNumberOfLabels(5 if title else 3)
    legend.SetLabelFormat("%g")
    legend.GetLabelTextProperty().SetFontFamilyToArial()
    # The size, across the bar and along it, also sets that of the text.
    if title:
        legend.SetSize(0.08, 0.5)
        legend.SetPosition(0.99, 0.5)
    else:
        legend.SetOrientation(legend.Horizontal)
        legend.SetSize(0.035, 0.7)
        legend.SetPosition(0.5, 0.09)


def pinScale(volume: Node, *, levelOnly: bool = False) -> None:
    """Have `keepScale` undo changes to the colour scale, such as a drag that was meant for the scan."""
    display = volume.GetDisplayNode()
    volume.SetAttribute(PINNED, json.dumps([None if levelOnly else display.GetWindow(), display.GetLevel()]))


def keepScale(volume: Node) -> None:
    if (pinned := volume.GetAttribute(PINNED)) and (display := volume.GetDisplayNode()):
        window, level = json.loads(pinned)
        _setWindow(display, window or display.GetWindow(), level)


def hideBelow(volume: Node, value: float) -> None:
    display = volume.GetDisplayNode()
    display.SetInterpolate(False)  # or the edge would fade through the colours of lower scores
    display.SetThreshold(value, 1e9)
    display.ApplyThresholdOn()


def copyWindow(source: Node, target: Node) -> None:
    """Give ``target`` the window and level of ``source``."""
    shown, following = source.GetDisplayNode(), target.GetDisplayNode()
    if shown and following:
        _setWindow(following, shown.GetWindow(), shown.GetLevel())


def _setWindow(display: Node, window: float, level: float) -> None:
    if (display.GetWindow(), display.GetLevel()) != (window, level):
        with slicer.util.NodeModify(display):
            display.AutoWindowLevelOff()
            display.SetWindowLevel(window, level)


def _colourTable(scale: Scale) -> Node:
    key = bytes(channel for colour in scale.colours for channel in colour).hex()
    for node in slicer.util.getNodesByClass("vtkMRMLColorTableNode"):
        if node.GetAttribute(COLOURS) == key:
            return node
    rows = scale.table() / 255
    node = slicer.vtkMRMLColorTableNode()
    node.SetName(slicer.mrmlScene.GenerateUniqueName("MRMotion colours"))
    node.SetAttribute(COLOURS, key)
    node.SetHideFromEditors(False)  # the Save dialog leaves hidden nodes out
    node.SetTypeToUser()
    node.SetNumberOfColors(len(rows))
    node.GetLookupTable().SetTableRange(0, len(rows) - 1)
    for index, row in enumerate(rows.tolist()):
        node.SetColor(index, str(index), *row, 1.0)
    return slicer.mrmlScene.AddNode(node)
