"""Stand-ins for the CTK and qMRML widgets that the modules use, each with a part of the real interface.

The helpers start with an underscore, which keeps module code from reaching them.
"""

from fnmatch import fnmatch
from typing import ClassVar

import slicer
from PySide6.QtCore import Property, QObject, QSize, Signal
from PySide6.QtUiTools import QUiLoader as PlainLoader
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QToolButton,
    QWidget,
)


def stored(kind, name, default, changed=None):
    """A Qt property that only keeps its value, and then calls the method named ``changed``."""

    def write(self, value):
        setattr(self, "_" + name, value)
        if changed:
            getattr(self, changed)()

    return Property(kind, lambda self: getattr(self, "_" + name, default), write)


class ctkCollapsibleButton(QWidget):
    text = stored(str, "text", "")
    collapsed = stored(bool, "collapsed", False, "_fold")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._bar = self.fontMetrics().height() + 8
        self.setContentsMargins(0, self._bar, 0, 0)

    def _fold(self):
        self.setMinimumHeight(self._bar if self.collapsed else 0)
        self.setMaximumHeight(self._bar if self.collapsed else 16777215)


class ctkPathLineEdit(QWidget):
    currentPathChanged = Signal(str)
    currentPath = Property(str, lambda self: self._edit.text(), lambda self, path: self._edit.setText(path))
    nameFilters = stored("QStringList", "nameFilters", [])
    showHistoryButton = stored(bool, "showHistoryButton", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._edit = QLineEdit()
        self._edit.textChanged.connect(self._announce)
        _fill(self, self._edit, QToolButton(text="..."))

    def _announce(self, path):
        if any(fnmatch(path, pattern) for pattern in self.nameFilters):  # the real one is silent on the rest
            self.currentPathChanged.emit(path)


class qMRMLSortFilterProxyModel(QObject):
    hiddenNodeIDs = stored("QStringList", "hiddenNodeIDs", [], "_filter")

    def _filter(self):
        self.parent()._list()


class qMRMLNodeComboBox(QWidget):
    currentNodeIDChanged = Signal(str)
    nodeTypes = stored("QStringList", "nodeTypes", [])
    showChildNodeTypes = stored(bool, "showChildNodeTypes", True)
    noneEnabled = stored(bool, "noneEnabled", False)
    addEnabled = stored(bool, "addEnabled", True)
    removeEnabled = stored(bool, "removeEnabled", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._announced = None, ""
        self._model = qMRMLSortFilterProxyModel(self)
        self._box = QComboBox()
        self._box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._box.currentIndexChanged.connect(self._announce)
        _fill(self, self._box)
        self.setEnabled(False)

    def setMRMLScene(self, scene):
        self._scene = scene
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            scene.AddObserver(event, self._list)
        self.setEnabled(True)
        self._list()

    def sortFilterProxyModel(self):
        return self._model

    def currentNode(self):
        return self._scene.GetNodeByID(self._box.currentData() or "")

    def setCurrentNode(self, node):
        self._box.setCurrentIndex(self._box.findData(node.GetID() if node else ""))

    def _list(self, *_):
        current = self._box.currentData()
        self._box.blockSignals(True)
        self._box.clear()
        if self.noneEnabled:
            self._box.addItem("None", "")
        for kind in self.nodeTypes:
            for node in slicer.util.getNodesByClass(kind):
                shown = not node.GetHideFromEditors() and node.GetID() not in self._model.hiddenNodeIDs
                if shown and (self.showChildNodeTypes or node.GetClassName() == kind):
                    self._box.addItem(node.GetName(), node.GetID())
        # Like the real one, it moves to a neighbour when its node goes.
        index = self._box.findData(current)
        self._box.setCurrentIndex(index if index >= 0 else self._box.count() - 1)
        self._box.blockSignals(False)
        self._announce()

    def _announce(self, *_):
        if (current := self._box.currentData() or "") != self._announced:
            self._announced = current
            self.currentNodeIDChanged.emit(current)


class qMRMLSliderWidget(QWidget):
    spinBoxVisible = stored(bool, "spinBoxVisible", True)

    def minimumSizeHint(self):
        return QSize(40, 20)


class qMRMLSliceControllerWidget(QWidget):
    """A view's bar. It is never drawn."""

    def __init__(self):
        super().__init__()
        self._label, self._slider = QLabel(self), qMRMLSliderWidget(self)

    def viewLabel(self):
        return self._label

    def sliceOffsetSlider(self):
        return self._slider


class QUiLoader(PlainLoader):
    def __init__(self):
        super().__init__()
        for widget in (ctkCollapsibleButton, ctkPathLineEdit, qMRMLNodeComboBox):
            self.registerCustomWidget(widget)


class QFileDialog:
    """Gives the paths that a test has put in ``answers``, as plain strings like PythonQt's."""

    answers: ClassVar = []

    @classmethod
    def getSaveFileName(cls, parent, caption, suggestion, filters, /):
        return str(cls.answers.pop(0))

    @classmethod
    def getExistingDirectory(cls, parent, caption, /):
        return str(cls.answers.pop(0))


def _fill(widget, *children):
    layout = QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for child in children:
        layout.addWidget(child)
