"""Each button in the test host, once warm, beside the same call in the API."""

from pathlib import Path
from statistics import median

import slicer
from PySide6 import QtCore

import mrmotion
from benchmarks.speed.head import head_at
from benchmarks.speed.timing import print_table, seconds_of
from host.application import Application

ROOT = Path(__file__).parents[3]


def load(app, spacing):
    """Put a head on screen, alone. Gives the same voxels as a scan."""
    slicer.mrmlScene.Clear(0)
    scan = head_at(spacing)
    volume = slicer.util.addVolumeFromArray(scan.voxels.T, scan.affine, "head")
    app.show(volume)
    app.settle()
    return scan.with_voxels(slicer.util.arrayFromVolume(volume).T)


def click(app, panel, button):
    """Click, and run the event loop until the result is in the panel and the views."""
    loop, timer = QtCore.QEventLoop(), QtCore.QTimer()
    timer.timeout.connect(lambda: panel.isBusy or loop.quit())
    button.click()
    if panel.isBusy:
        timer.start(20)
        loop.exec()
    app.settle()
    assert panel.logic.find(panel.volume), panel.ui.messageLabel.text


def compare(app, module, button, call, *, repeats):
    app.select(module)
    panel, times = app.panel(module), []
    for spacing in [2, *[1] * repeats]:  # the small head warms both up
        scan = load(app, spacing)
        times.append((seconds_of(click, app, panel, getattr(panel.ui, button)), seconds_of(call, scan)))
    clicked, called = map(median, zip(*times[1:], strict=True))
    return f"{clicked:.2f} s", f"{called:.2f} s", f"{clicked / called - 1:+.0%}"


if __name__ == "__main__":
    app = Application([ROOT / "DHoGMSlicer", ROOT / "MAMOCSlicer"], Path("home").absolute())
    rows = [
        ("Check motion", *compare(app, "DHoGMSlicer", "checkButton", mrmotion.check, repeats=5)),
        ("Correct", *compare(app, "MAMOCSlicer", "correctButton", mrmotion.correct, repeats=1)),
    ]
    app.quit()
    print_table(["Button", "Click to result", "The API", "Difference"], rows)
