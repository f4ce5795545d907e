"""The "Check motion" module."""

import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

# The shared packages lie beside this file in a built extension, and one folder up in a checkout.
for folder in Path(__file__).resolve().parents[:2]:
    if (folder / "Resources" / "mrmotion_slicer").is_dir():
        sys.path.insert(0, str(folder / "Resources"))
        break

from DHoGMSlicerLib.logic import DHoGMSlicerLogic  # noqa: E402
from DHoGMSlicerLib.selftest import DHoGMSlicerTest  # noqa: E402
from DHoGMSlicerLib.widget import DHoGMSlicerWidget  # noqa: E402

from mrmotion_slicer.samples import registerSamples  # noqa: E402
from mrmotion_slicer.watcher import watcher  # noqa: E402

__all__ = ["DHoGMSlicer", "DHoGMSlicerLogic", "DHoGMSlicerTest", "DHoGMSlicerWidget"]


class DHoGMSlicer(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Check motion")
        parent.categories = [translate("qSlicerAbstractCoreModule", "MRMotion")]
        parent.dependencies = ["Colors", "SampleData", "Volumes"]
        parent.contributors = ["The MRMotion contributors"]
        parent.helpText = _(
            "<p>Tells whether the head moved during a 3D T1-weighted brain scan, how sure that is, where it "
            "shows, and what to do. Choose the volume and click <b>Check motion</b>. Nothing needs "
            "installing, and no scan leaves this computer.</p>"
            "<p>To try it, load MRMotionStill and MRMotionMoved from Sample Data.</p>"
            "<p>This software is for research, and is not a medical device.</p>"
        )
        parent.acknowledgementText = _(
            "Builds on DHoGM: Nithianandam, Kaur and Sao, <i>Interpretable Motion Artifact Detection in "
            "Structural Brain MRI</i>. The sample head is from the MyConnectome study (CC0)."
        )
        slicer.app.connect("startupCompleted()", self._onStartupCompleted)

    def _onStartupCompleted(self) -> None:
        registerSamples(Path(self.resourcePath("Icons")))
        watcher()
