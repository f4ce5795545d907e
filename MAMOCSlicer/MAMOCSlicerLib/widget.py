"""The "Correct" panel."""

from typing import Any, ClassVar

import qt
import slicer
from slicer.i18n import tr as _

from MAMOCSlicerLib import export
from MAMOCSlicerLib.flicker import Flicker
from MAMOCSlicerLib.logic import MAMOCSlicerLogic, Outcome
from MAMOCSlicerLib.results import drawResult, hint
from mrmotion.errors import MRMotionError
from mrmotion_slicer import compare, install, views
from mrmotion_slicer.panel import Panel
from mrmotion_slicer.records import CorrectionRecord
from mrmotion_slicer.volumes import Node

DEVICES = (None, "cpu", "cuda", "mps")  # in the order of deviceComboBox


class MAMOCSlicerWidget(Panel):
    SETTINGS: ClassVar = {
        "orientationComboBox": "currentIndex",
        "changeComboBox": "currentIndex",
        "deviceComboBox": "currentIndex",
        "passesSpinBox": "value",
        "keepSpinBox": "value",
        "modelPathEdit": "currentPath",
        "alwaysCheckBox": "checked",
        "forceCheckBox": "checked",
        "identifyCheckBox": "checked",
    }

    def setup(self) -> None:
        self.logic = MAMOCSlicerLogic()
        self._installing = False
        self._unseen: CorrectionRecord | None = None
        Panel.setup(self)
        self._flicker = Flicker(self.ui.flickerButton)
        self.ui.correctButton.connect("clicked()", self.onCorrect)
        self.ui.cancelButton.connect("clicked()", self.logic.cancel)
        self.ui.compareButton.connect("clicked()", self.onCompare)
        self.ui.orientationComboBox.connect("activated(int)", self.showInViews)
        self.ui.changeComboBox.connect("activated(int)", self.onChangeView)
        self.ui.exportButton.connect("clicked()", self.onExportDicom)
        self.ui.saveButton.connect("clicked()", self.onSave)
        self.ui.repairButton.connect("clicked()", self.onRepair)
        self.refresh()

    def cleanup(self) -> None:
        self._flicker.stop()
        self.logic.shutDown()
        Panel.cleanup(self)

    def enter(self) -> None:
        Panel.enter(self)
        self._showNewResult()

    def exit(self) -> None:
        self._flicker.stop()

    @property
    def isBusy(self) -> bool:
        return self._installing or self.logic.isRunning

    def draw(self) -> None:
        ui, record = self.ui, self.logic.find(self.volume)
        ui.correctButton.enabled = bool(self.volume) and not self.isBusy
        ui.repairButton.enabled = not self.isBusy
        ui.progressFrame.visible = self.isBusy
        ui.cancelButton.enabled = self.logic.isRunning
        ui.resultFrame.visible = bool(record)
        ui.hintLabel.visible = not record and not self.isBusy
        ui.hintLabel.text = hint(self.volume)
        comparing = bool(record) and compare.shown() == record
        self._flicker.allow(comparing)
        if record:
            drawResult(ui, record, comparing)

    def showInViews(self) -> None:
        if record := self.logic.find(self.volume):
            orientation = compare.ORIENTATIONS[self.ui.orientationComboBox.currentIndex]
            self.logic.show(
                record, orientation=orientation, uncertainty=self.ui.changeComboBox.currentIndex == 1
            )
        elif self.volume:
            views.show(self.volume)
        self.draw()

    def carryOn(self, volume: Node, *, force: bool) -> None:
        """Correct the volume that has just been checked, or show its correction if it has one."""
        if self.isBusy:
            self.say(_("A correction is already running. Wait for it, or cancel it."))
            return
        self.select(volume)
        if self.logic.find(volume):
            self.showInViews()
        else:
            self._start({**self._options(), "force": force})

    def onCorrect(self) -> None:
        self.refresh()
        if not self.isBusy:
            self._start(self._options())

    def _options(self) -> dict[str, Any]:
        ui = self.ui
        return {
            "device": DEVICES[ui.deviceComboBox.currentIndex],
            "passes": ui.passesSpinBox.value or None,
            "keep": ui.keepSpinBox.value or None,
            "model": ui.modelPathEdit.currentPath or None,
            "uncertainty": ui.changeComboBox.currentIndex == 1,
            "always": ui.alwaysCheckBox.checked,
            "force": ui.forceCheckBox.checked,
        }

    def _start(self, options: dict[str, Any]) -> None:
        volume = self.volume
        with self.explainingErrors():
            self._install(repair=False)
            self._showProgress(_("Starting..."), 0)
            self.logic.start(volume, self._onFinished, self._onProgress, **options)
        self.draw()

    def _install(self, *, repair: bool) -> None:
        try:
            install.ensureInstalled(self._onInstalling, repair=repair)
        finally:
            self._installing = False

    def _onInstalling(self, share: float) -> None:
        self._showProgress(_("Installing PyTorch and its helpers. This takes a few minutes."), share)
        if not self._installing:
            self._installing = True
            self.draw()

    def onRepair(self) -> None:
        self.logic.shutDown()
        with self.explainingErrors():
            self._install(repair=True)
            self.say(_("The packages have been installed afresh."))
        self.draw()

    def _onProgress(self, fraction: float) -> None:
        self._showProgress(_("Correcting. You can keep using Slicer."), fraction)

    def _showProgress(self, text: str, fraction: float) -> None:
        """Never a bar in motion: without a graphics card, its repainting takes the cores from the work."""
        self.ui.progressLabel.text = text
        self.ui.progressBar.value = round(100 * fraction)

    def _onFinished(self, outcome: Outcome) -> None:
        self.refresh()
        if isinstance(outcome, MRMotionError):
            self.say(str(outcome))
        elif outcome.source is not self.volume:
            self.say(
                _("The correction of {name} is ready. Choose that volume to see it.").format(
                    name=outcome.source.GetName()
                )
            )
        else:
            self._unseen = outcome
            self._showNewResult()

    def _showNewResult(self) -> None:
        """The layout changes only while the user is in this module."""
        if self.isEntered:
            if self._unseen and self._unseen == self.logic.find(self.volume):
                self.showInViews()
            self._unseen = None

    def onCompare(self) -> None:
        if compare.shown():
            self._flicker.stop()
            compare.close()
            self.draw()
        else:
            self.showInViews()

    def onChangeView(self, index: int) -> None:
        self.showInViews()
        record = self.logic.find(self.volume)
        if index == 1 and record and not record.volume("uncertainty") and not self.isBusy:
            # The map takes more passes, so it is made only on request.
            self._start({**record.result["options"], "uncertainty": True})

    def onExportDicom(self) -> None:
        with self.explainingErrors():
            corrected = self._corrected()
            if parent := qt.QFileDialog.getExistingDirectory(self.parent, _("Export the DICOM series into")):
                folder = export.freshFolder(parent)
                with slicer.util.WaitCursor():
                    self.logic.exportDicom(corrected, folder)
                self.say(_("Exported a derived series to {folder}").format(folder=folder))

    def onSave(self) -> None:
        with self.explainingErrors():
            corrected = self._corrected()
            filters = _("NIfTI or NRRD (*.nii.gz *.nii *.nrrd)")
            if path := self.askFileName(
                _("Save corrected volume"), "motion-corrected", filters, (".nii.gz", ".nii", ".nrrd")
            ):
                with slicer.util.WaitCursor():
                    self.logic.saveVolume(corrected, path)
                self.say(_("Saved the corrected volume as {path}").format(path=path))

    def _corrected(self) -> Node:
        if not (record := self.logic.find(self.volume)):
            raise MRMotionError(hint(self.volume))
        return record.corrected
