"""One host for all the module tests, with an empty scene for each."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    pytest.importorskip("slicer_core")
    from host.application import Application

    application = Application([ROOT / "DHoGMSlicer", ROOT / "MAMOCSlicer"], tmp_path_factory.mktemp("slicer"))
    yield application
    application.quit()


@pytest.fixture
def app(application, monkeypatch):
    """After each test: no callback has raised, VTK has not complained, and no temporary file is left."""
    import slicer

    monkeypatch.setattr(sys, "excepthook", application.record_exception)
    monkeypatch.setattr(tempfile, "tempdir", str(application.temporary))
    monkeypatch.setenv("TMPDIR", str(application.temporary))
    application.layout.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    yield application
    application.settle()
    left = [path for path in application.temporary.rglob("*") if path.is_file()]
    application.select("Data")
    slicer.mrmlScene.Clear(0)
    application.settle()
    errors = application.take_errors()
    assert not errors, "\n".join(errors)
    assert left == []


@pytest.fixture(scope="session")
def small_heads(small_head, small_moved_head):
    return {"still": small_head, "moved": small_moved_head}


@pytest.fixture
def load(app, small_heads):
    """Add a volume and put it on screen, as loading a file does."""
    import slicer

    def load(scan="moved", name="scan"):
        scan = small_heads[scan] if isinstance(scan, str) else scan
        volume = slicer.util.addVolumeFromArray(scan.voxels.T, scan.affine, name)
        app.show(volume)
        app.settle()
        return volume

    return load


@pytest.fixture
def check(app):
    """The Check motion panel, opened."""
    app.select("DHoGMSlicer")
    return app.panel("DHoGMSlicer")


class CorrectPanel:
    """Drives the Correct panel, and watches its processes."""

    def __init__(self, app):
        self.app, self.panel = app, app.panel("MAMOCSlicer")
        self.ui, self.logic = self.panel.ui, self.panel.logic
        self._mark = f"worker-of-test-{os.getpid()}"

    def behave(self, behaviour):
        """Put the stand-in behind the worker; None is the real network."""
        from mrmotion_slicer.process import workerCommand

        launcher, script = workerCommand()
        standin = [str(Path(__file__).with_name("standin_worker.py")), behaviour]
        command = [launcher, *(standin if behaviour else [script]), self._mark]
        if command != self.logic.command:
            self.logic.shutDown()
            self.logic.command = command

    def processes(self):
        """The ids of the launcher and its interpreter, in that order."""
        found = {}
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                words = file.read_bytes().split(b"\0")
            except OSError:
                continue
            if self._mark.encode() in words:
                found[int(file.parent.name)] = words[0] != b"/bin/sh"
        return sorted(found, key=found.get)

    def wait(self, condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.app.settle()
            time.sleep(0.002)
        self.app.settle()

    def begin(self):
        """Start a correction that never ends, and return once it is under way."""
        self.behave("hang")
        self.ui.correctButton.click()
        self.wait(lambda: self.ui.progressBar.value == 50)

    def run(self):
        self.ui.correctButton.click()
        self.finish()
        return self.logic.find(self.panel.volume)

    def finish(self):
        self.wait(lambda: not self.panel.isBusy)


@pytest.fixture
def correct(app, monkeypatch):
    """The Correct panel, opened, with a worker that only smooths."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "Resources"))
    app.select("MAMOCSlicer")
    driver = CorrectPanel(app)
    driver.behave("smooth")
    return driver


@pytest.fixture
def answer(app):
    """Give the path that the next file dialog returns."""
    from host.widgets import QFileDialog

    yield QFileDialog.answers.append
    assert QFileDialog.answers == []
