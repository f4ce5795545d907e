"""The "Check motion" panel."""

from typing import ClassVar

import qt
import slicer
from slicer.i18n import tr as _

from DHoGMSlicerLib.logic import DHoGMSlicerLogic
from DHoGMSlicerLib.results import drawRegions, drawResult, fillTable, headline
from mrmotion.errors import MRMotionError
from mrmotion_slicer import views
from mrmotion_slicer.panel import Panel
from mrmotion_slicer.records import CheckRecord
from mrmotion_slicer.volumes import Node, acquiredVolumes


class DHoGMSlicerWidget(Panel):
    SETTINGS: ClassVar = {
        "mapComboBox": "currentIndex",
        "opacitySlider": "value",
        "outlineCheckBox": "checked",
        "modelPathEdit": "currentPath",
        "forceCheckBox": "checked",
        "identifyCheckBox": "checked",
    }

    def setup(self) -> None:
        self.logic = DHoGMSlicerLogic()
        self._drawn: CheckRecord | None = None
        self._tabled: tuple[CheckRecord, bool] | None = None
        self._waiting: list[Node] = []
        self._refused: dict[Node, str] = {}
        self._listed: list[Node] = []
        Panel.setup(self)
        self._next = qt.QTimer(self.parent)
        self._next.setSingleShot(True)
        self._next.connect("timeout()", self._checkNext)
        self.ui.checkButton.connect("clicked()", self.onCheck)
        self.ui.checkAllButton.connect("clicked()", self.onCheckAll)
        self.ui.correctButton.connect("clicked()", self.onCorrect)
        self.ui.volumesTable.connect("cellClicked(int,int)", self.onVolumeClicked)
        self.ui.regionsTable.connect("cellClicked(int,int)", self.onRegionChosen)
        self.ui.regionsTable.connect("itemSelectionChanged()", self.onRegionChosen)
        for table in (self.ui.volumesTable, self.ui.regionsTable):
            table.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.Stretch)
            table.horizontalHeader().setSectionResizeMode(1, qt.QHeaderView.ResizeToContents)
        self.refresh()

    def cleanup(self) -> None:
        self._next.stop()
        Panel.cleanup(self)

    def enter(self) -> None:
        Panel.enter(self)
        self.onSettingChanged()

    @property
    def isBusy(self) -> bool:
        return bool(self._waiting)

    @property
    def _published(self) -> bool:
        return self.ui.mapComboBox.currentIndex == 1

    def draw(self) -> None:
        ui, record, volumes = self.ui, self.logic.find(self.volume), acquiredVolumes()
        ui.checkButton.enabled = bool(self.volume) and not self.isBusy
        ui.checkAllButton.enabled = bool(volumes) or self.isBusy
        ui.checkAllButton.text = _("Stop") if self.isBusy else _("Check all")
        ui.progressBar.visible = self.isBusy
        ui.resultFrame.visible = bool(record)
        if not self.volume:
            ui.hintLabel.text = _("Load a 3D T1-weighted brain scan, or MRMotionMoved from Sample Data.")
        elif CheckRecord.latest(self.volume):
            ui.hintLabel.text = _("The volume or its maps have changed since it was checked. Check it again.")
        else:
            ui.hintLabel.text = _("This volume has not been checked.")
        ui.hintLabel.visible = not record
        if record and record != self._drawn:
            drawResult(ui, record.result, self.resourcePath("Icons"))
        self._drawn = record
        self._drawRegions(record)
        self._drawVolumes(volumes)

    def _drawRegions(self, record: CheckRecord | None) -> None:
        """The table lists the parts of whichever map is chosen."""
        if record and (record, self._published) != self._tabled:
            self._tabled = record, self._published
            drawRegions(self.ui.regionsTable, record.regions(published=self._published))

    def _drawVolumes(self, volumes: list[Node]) -> None:
        self._refused = {volume: reason for volume, reason in self._refused.items() if volume in volumes}
        rows: dict[Node, tuple[str, str]] = {}
        for volume in volumes:
            if record := self.logic.find(volume):
                rows[volume] = volume.GetName(), headline(record.result)
            elif volume in self._refused:
                rows[volume] = volume.GetName(), _("Not judged: click for why")
        self._listed = list(rows)
        self.ui.volumesTable.visible = bool(rows) and self._listed != [self.volume]
        fillTable(self.ui.volumesTable, list(rows.values()))
        if self.volume in rows:
            self.ui.volumesTable.selectRow(self._listed.index(self.volume))
        else:
            self.ui.volumesTable.clearSelection()

    def showInViews(self) -> None:
        if record := self.logic.find(self.volume):
            opacity, outline = self.ui.opacitySlider.value / 100, self.ui.outlineCheckBox.checked
            self.logic.show(record, published=self._published, opacity=opacity, outline=outline)
        else:
            views.show(self.volume)

    def onSettingChanged(self) -> None:
        if record := self.logic.find(self.volume):
            self._drawRegions(record)
            self.showInViews()

    def onCheck(self) -> None:
        self.refresh()
        volume, options = self.volume, {"model": self._model(), "force": self.ui.forceCheckBox.checked}
        with self.explainingErrors(), slicer.util.WaitCursor():
            self.logic.check(volume, **options)
            self.showInViews()
        self.refresh()

    def onCheckAll(self) -> None:
        """Check one volume for each turn of the event loop, so that Slicer repaints and Stop works."""
        self.say("")
        self._waiting = [] if self.isBusy else acquiredVolumes()
        self.ui.progressBar.maximum = len(self._waiting)
        self.ui.progressBar.value = 0
        self.draw()
        self._next.start(20)

    def _checkNext(self) -> None:
        if not self._waiting:
            return
        volume = self._waiting.pop(0)
        if volume in acquiredVolumes():
            outcome = self.logic.tryCheck(volume, model=self._model())
            self._refused.pop(volume, None)
            if isinstance(outcome, MRMotionError):
                self._refused[volume] = str(outcome)
            elif volume is self.volume and self.isEntered:
                self.showInViews()
        self.ui.progressBar.value += 1
        self.refresh()
        self._next.start(20)

    def onVolumeClicked(self, row: int) -> None:
        volume = self._listed[row]
        self.select(volume)
        self.say("" if self.logic.find(volume) else self._refused.get(volume, ""))

    def onRegionChosen(self) -> None:
        chosen = self.ui.regionsTable.selectedItems()
        if chosen and (record := self.logic.find(self.volume)):
            self.showInViews()
            self.logic.jumpToRegion(record, chosen[0].row(), published=self._published)

    def onCorrect(self) -> None:
        if record := self.logic.find(self.volume):
            slicer.util.selectModule("MAMOCSlicer")
            slicer.util.getModuleWidget("MAMOCSlicer").carryOn(
                record.source, force=record.result["options"]["force"]
            )

    def _model(self) -> str | None:
        return self.ui.modelPathEdit.currentPath or None
