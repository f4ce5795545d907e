"""Slicer's end of the worker. It is driven by signals alone, since Python's threads stall in Slicer."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.worker import Message, encode, receive_scan, scan_messages
from mrmotion_slicer.failures import explain
from mrmotion_slicer.install import InstallError

IDLE_MINUTES = 15  # then it gives back its memory, and the graphics card's
LOG_BYTES = 4000


@dataclass
class Job:
    """A scan to correct. Unless the worker is stopped, it ends in one call of ``onDone`` or ``onError``."""

    options: dict[str, Any]
    onProgress: Callable[[float], None]
    onDone: Callable[[dict[str, Any], dict[str, Scan]], None]
    onError: Callable[[MRMotionError], None]
    scans: dict[str, Scan] = field(default_factory=dict)


def workerCommand() -> list[str]:
    return [shutil.which("PythonSlicer") or "PythonSlicer", str(Path(__file__).with_name("launch.py"))]


class Worker:
    """One child process, which runs one job at a time and stays warm between them."""

    def __init__(self, command: Sequence[str]) -> None:
        self.isAlive = True
        self._command, self._started, self._ended = command, False, False
        self._job: Job | None = None
        self._unread, self._log = b"", b""
        self._process = qt.QProcess(slicer.app)
        self._process.connect("readyReadStandardOutput()", self._onOutput)
        self._process.connect("readyReadStandardError()", self._onLog)
        self._process.connect("errorOccurred(QProcess::ProcessError)", self._onProcessError)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._onExit)
        self._idle = qt.QTimer(self._process)
        self._idle.setSingleShot(True)
        self._idle.connect("timeout()", self.stop)
        slicer.app.connect("aboutToQuit()", self.stopAndWait)

    def run(self, scan: Scan, job: Job) -> None:
        self._job = job
        self._idle.stop()
        if not self._started:
            self._started = True
            self._process.start(self._command[0], list(self._command[1:]))
        for message in scan_messages("input", scan):
            self._send(message)
        self._send({"type": "correct", "options": job.options})

    def stop(self) -> None:
        """Drop the job and tell the process to exit, without waiting for it."""
        self._job = None
        if self.isAlive:
            self._send({"type": "cancel"})
            self.isAlive = False
            self._process.closeWriteChannel()

    def stopAndWait(self) -> None:
        self.stop()
        if not self._ended:
            self._process.waitForFinished(3000)

    def _send(self, message: Message) -> None:
        if self.isAlive:
            self._process.write(qt.QByteArray(encode(message)))

    def _onOutput(self) -> None:
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        try:
            for line in lines:
                if self._job and line.startswith(b'{"type"'):  # a launcher may print too
                    self._handle(json.loads(line), self._job)
        except Exception as error:
            self._fail(explain(error))

    def _handle(self, message: Message, job: Job) -> None:
        match message["type"]:
            case "progress":
                job.onProgress(message["fraction"])
            case "scan" | "voxels":
                receive_scan(message, job.scans)
            case "done":
                self._rest()
                job.onDone(message["summary"], job.scans)
            case "error" if message["cause"] == "input":
                self._rest()
                job.onError(MRMotionError(message["message"]))
            case "error":
                self._fail(_describe(message["cause"], message["message"]))

    def _rest(self) -> None:
        self._job = None
        self._idle.start(IDLE_MINUTES * 60_000)

    def _fail(self, error: MRMotionError) -> None:
        job = self._job
        self.stop()
        if job:
            self._onLog()
            logging.warning("MRMotion's worker failed: %s\n%s", error, self._log.decode(errors="replace"))
            job.onError(error)

    def _onLog(self) -> None:
        self._log = (self._log + self._process.readAllStandardError().data())[-LOG_BYTES:]

    def _onProcessError(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:
            text = _(
                "Slicer's Python ({program}) could not be started. Reinstall Slicer, or ask IT to allow it."
            )
            self._end(MRMotionError(text.format(program=self._command[0])))

    def _onExit(self) -> None:
        self._onOutput()
        self._end(
            MRMotionError(
                _(
                    "The correction process stopped unexpectedly, most often for lack of memory. Close other "
                    "programs and try again. If it recurs, choose Repair installation under Advanced."
                )
            )
        )

    def _end(self, error: MRMotionError) -> None:
        self.isAlive, self._ended = False, True
        self._idle.stop()
        slicer.app.disconnect("aboutToQuit()", self.stopAndWait)
        self._process.deleteLater()
        self._fail(error)


def _describe(cause: str, detail: str) -> MRMotionError:
    if cause == "memory":
        return explain(MemoryError())
    if cause == "install":
        text = _(
            "PyTorch is installed but does not load ({detail}). Choose Repair installation under Advanced."
        )
        return InstallError(text.format(detail=detail))
    text = _(
        "The correction failed ({detail}). Try the CPU under Advanced; Slicer's error log has the details."
    )
    return MRMotionError(text.format(detail=detail))
