"""Whatever goes wrong: a clear message, no half-made node, no stray process, and a module that still works.

The ``app`` fixture adds, for every test, that no temporary file is left.
"""

import os
import signal

import numpy as np
import pytest

slicer = pytest.importorskip("slicer")


@pytest.fixture
def volume(correct, load):
    return load()


def assert_recovered(correct, load, words, *, volumes=1, warm=False):
    correct.finish()
    assert words in correct.ui.messageLabel.text
    assert correct.ui.messageLabel.visible
    assert not correct.ui.progressFrame.visible
    assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == volumes
    if not warm:
        correct.wait(lambda: not correct.processes(), seconds=20)
    load(name="next")
    correct.behave("smooth")
    assert correct.run()
    assert correct.ui.messageLabel.text == ""


def test_cancel(app, correct, load, volume):
    correct.begin()
    assert not any(path.is_file() for path in app.temporary.rglob("*"))  # not even while it runs
    correct.ui.cancelButton.click()
    assert_recovered(correct, load, "Cancelled")


def test_cancel_before_the_worker_is_up(correct, load, volume):
    correct.behave("hang")
    correct.ui.correctButton.click()
    correct.ui.cancelButton.click()
    assert_recovered(correct, load, "Cancelled")


def test_deleting_the_input(correct, load, volume):
    correct.begin()
    slicer.mrmlScene.RemoveNode(volume)
    assert_recovered(correct, load, "deleted or closed", volumes=0)


def test_closing_the_scene(correct, load, volume):
    correct.begin()
    slicer.mrmlScene.Clear(0)
    assert_recovered(correct, load, "deleted or closed", volumes=0)


def test_editing_the_input(correct, load, volume):
    correct.begin()
    slicer.util.updateVolumeFromArray(volume, slicer.util.arrayFromVolume(volume) * 2)
    assert_recovered(correct, load, "its volume changed")


@pytest.mark.parametrize("victim", ["launcher", "interpreter"])
def test_killed_worker(correct, load, volume, victim):
    correct.begin()
    os.kill(correct.processes()[victim == "interpreter"], signal.SIGKILL)
    assert_recovered(correct, load, "stopped unexpectedly")


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ("memory", "out of memory"),
        ("device memory", "out of memory"),
        ("broken", "Repair installation"),
        ("bug", "KeyError"),
        ("refuse", "This looks like CT"),
    ],
)
def test_failure_in_the_worker(correct, load, volume, behaviour, words):
    correct.behave(behaviour)
    correct.run()
    assert_recovered(correct, load, words, warm=behaviour == "refuse")


def test_python_that_will_not_start(correct, load, volume):
    correct.behave("hang")
    correct.logic.command = ["/no/such/PythonSlicer"]
    correct.run()
    assert_recovered(correct, load, "could not be started")


def test_memory_running_out_in_slicer(correct, load, volume, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("mrmotion.report.colours.difference_scale", lambda scan: np.empty(1 << 60, np.uint8))
        correct.run()
    assert_recovered(correct, load, "out of memory", warm=True)


def test_worker_killed_while_idle_is_replaced_in_silence(correct, volume):
    correct.run()
    os.kill(correct.processes()[1], signal.SIGKILL)
    correct.wait(lambda: not correct.processes())
    assert correct.ui.messageLabel.text == ""
    assert correct.run().corrected.GetName().endswith("_1")


def test_idle_worker_retires(correct, volume, monkeypatch):
    monkeypatch.setattr("mrmotion_slicer.process.IDLE_MINUTES", 0)
    assert correct.run()
    correct.wait(lambda: not correct.processes(), seconds=20)


def test_quitting_leaves_no_process(app, correct, volume):
    from host.pythonqt import unwrap

    correct.begin()
    unwrap(slicer.app).aboutToQuit.emit()
    assert correct.processes() == []
    correct.logic.cancel()


def test_clicking_twice_makes_one_volume(correct, volume):
    correct.ui.correctButton.click()
    correct.ui.correctButton.click()
    correct.panel.onCorrect()
    correct.finish()
    assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == 3
    assert correct.ui.messageLabel.text == ""


def test_switching_module_keeps_the_job_and_the_layout(app, correct, volume):
    layout = app.layout.layout
    correct.ui.correctButton.click()
    app.select("Data")
    correct.finish()
    assert correct.logic.find(volume)
    assert app.layout.layout == layout
    app.select("MAMOCSlicer")
    assert app.view("MRMotionCorrected").node.IsMappedInLayout()


def test_result_does_not_take_the_screen_from_another_scan(app, correct, load, volume):
    correct.ui.correctButton.click()
    other = load("still", "other")
    correct.finish()
    assert "The correction of scan is ready" in correct.ui.messageLabel.text
    assert app.view("Red").node.IsMappedInLayout()
    assert app.view("Red").layers.GetBackgroundVolumeID() == other.GetID()


def test_event_loop_runs_while_the_worker_does(app, correct, volume):
    import qt

    correct.begin()
    ticks = []
    qt.QTimer.singleShot(0, lambda: ticks.append(correct.panel.isBusy))
    app.settle()
    assert ticks == [True]
    correct.ui.cancelButton.click()
