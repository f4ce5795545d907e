"""Correct without its panel."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from MAMOCSlicerLib import export
from MAMOCSlicerLib.outputs import addCorrection
from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.scans.files import PathLike
from mrmotion_slicer import compare
from mrmotion_slicer.failures import explain
from mrmotion_slicer.process import Job, Worker, workerCommand
from mrmotion_slicer.records import CorrectionRecord
from mrmotion_slicer.volumes import Node, acquiredScan, fingerprint, isUnchanged
from mrmotion_slicer.watcher import watcher

Outcome = CorrectionRecord | MRMotionError


class MAMOCSlicerLogic(ScriptedLoadableModuleLogic):
    """In the Python console::

    logic = slicer.util.getModuleLogic("MAMOCSlicer")
    record = logic.correct(getNode("MRMotionMoved"))
    logic.show(record)
    logic.saveVolume(record.corrected, "corrected.nii.gz")

    The options are those of ``mrmotion.correct``: model, device, passes, keep, uncertainty, always and force.
    """

    def __init__(self) -> None:
        ScriptedLoadableModuleLogic.__init__(self)
        self.command = workerCommand()
        self._worker: Worker | None = None
        self._source: Node = None

    @property
    def isRunning(self) -> bool:
        return self._source is not None

    def correct(self, volume: Node, **options: Any) -> CorrectionRecord:
        """Correct a volume and wait for the result, or raise `MRMotionError`. Slicer stays responsive."""
        outcomes: list[Outcome] = []
        loop = qt.QEventLoop()

        def onFinished(outcome: Outcome) -> None:
            outcomes.append(outcome)
            loop.quit()

        self.start(volume, onFinished, **options)
        if not outcomes:
            loop.exec_()
        if isinstance(outcomes[0], MRMotionError):
            raise outcomes[0]
        return outcomes[0]

    def start(
        self,
        volume: Node,
        onFinished: Callable[[Outcome], None],
        onProgress: Callable[[float], None] = lambda fraction: None,
        **options: Any,
    ) -> None:
        """Begin a correction and return. ``onFinished`` is called once, however it ends."""
        if self.isRunning:
            raise MRMotionError(_("A correction is already running. Wait for it, or cancel it."))
        scan = acquiredScan(volume)
        if options.get("model"):
            options["model"] = str(options["model"])
        self._source, self._before = volume, fingerprint(volume)
        self._options, self._onFinished = options, onFinished
        watcher().listeners.append(self._checkSource)
        if not (self._worker and self._worker.isAlive):
            self._worker = Worker(self.command)
        try:
            self._worker.run(scan, Job(options, onProgress, self._onDone, self._finish))
        except Exception as error:
            self._abandon(explain(error))

    def cancel(self) -> None:
        """Stop the correction, if one is running, and end the worker."""
        self._abandon(MRMotionError(_("Cancelled. Nothing was changed.")))

    def shutDown(self) -> None:
        """Cancel, and wait for the worker to let go of its files."""
        self.cancel()
        if self._worker:
            self._worker.stopAndWait()

    def find(self, volume: Node) -> CorrectionRecord | None:
        """The volume's latest correction, unless either has changed since."""
        return CorrectionRecord.current(volume)

    def show(
        self, record: CorrectionRecord, *, orientation: str = "Axial", uncertainty: bool = False
    ) -> None:
        compare.show(record, orientation=orientation, uncertainty=uncertainty)

    def exportDicom(self, corrected: Node, folder: PathLike) -> None:
        """Write a corrected volume into a new folder, as a derived series of its source's study."""
        export.exportDicom(corrected, folder)

    def saveVolume(self, corrected: Node, path: PathLike) -> None:
        """Write a corrected volume as NIfTI or NRRD, marked as derived."""
        export.saveVolume(corrected, path)

    def _checkSource(self) -> None:
        if not self.isRunning:
            return
        if not slicer.mrmlScene.IsNodePresent(self._source):
            self._abandon(
                MRMotionError(_("The correction was stopped, because its volume was deleted or closed."))
            )
        elif not isUnchanged(self._source, self._before):
            self._abandon(
                MRMotionError(_("The correction was stopped, because its volume changed. Correct it again."))
            )

    def _onDone(self, summary: dict[str, Any], scans: dict[str, Scan]) -> None:
        self._checkSource()
        if not self.isRunning:
            return
        outcome: Outcome
        try:
            outcome = addCorrection(
                self._source, {**summary, "options": {"force": False, **self._options}}, scans
            )
        except Exception as error:
            outcome = explain(error)
        self._finish(outcome)

    def _abandon(self, reason: MRMotionError) -> None:
        if self._worker:
            self._worker.stop()
        if self.isRunning:
            self._finish(reason)

    def _finish(self, outcome: Outcome) -> None:
        self._source = None
        watcher().listeners.remove(self._checkSource)
        self._onFinished(outcome)
