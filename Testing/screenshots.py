"""Redraw the tutorial's screenshots. Run it in Slicer, from the checkout's root:

Slicer --testing --additional-module-paths "$PWD"/*Slicer --python-script Testing/screenshots.py
"""

from pathlib import Path

import ctk
import qt
import slicer
from PIL import Image

from mrmotion_slicer.samples import loadSample


def settle():
    loop = qt.QEventLoop()
    qt.QTimer.singleShot(1000, loop.quit)
    loop.exec_()


def save(widget, name):
    settle()
    path = Path("docs", "images", f"slicer-{name}.png")
    ctk.ctkWidgetsUtils.grabWidget(widget).save(str(path))
    Image.open(path).convert("RGB").save(path, optimize=True)


window = slicer.util.mainWindow()
window.resize(1440, 780)
window.resizeDocks([slicer.util.findChild(window, "PanelDockWidget")], [420], qt.Qt.Horizontal)
slicer.util.setDataProbeVisible(False)
slicer.util.setStatusBarVisible(False)
volume = loadSample("MRMotionMoved")
slicer.util.selectModule("DHoGMSlicer")
check = slicer.util.getModuleWidget("DHoGMSlicer")
check.ui.checkButton.click()

# As a reader would: up to the ventricles, off the midline, in a window that suits the brain.
for name, step in [("Red", 22), ("Yellow", 16)]:
    view = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
    view.SetSliceOffset(view.GetSliceOffset() + step)
display = volume.GetDisplayNode()
display.AutoWindowLevelOff()
display.SetWindowLevelMinMax(0, 0.7 * display.GetWindowLevelMax())
save(window, "check")
check.ui.whereSection.collapsed, check.ui.whySection.collapsed = True, False
save(check.ui.resultFrame, "why")

check.ui.correctButton.click()
correct = slicer.util.getModuleWidget("MAMOCSlicer")
while correct.isBusy:
    settle()
assert correct.logic.find(volume), correct.ui.messageLabel.text
save(window, "correct")
