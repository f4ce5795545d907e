"""The "Correct" module."""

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

from MAMOCSlicerLib.logic import MAMOCSlicerLogic  # noqa: E402
from MAMOCSlicerLib.selftest import MAMOCSlicerTest  # noqa: E402
from MAMOCSlicerLib.widget import MAMOCSlicerWidget  # noqa: E402

from mrmotion_slicer.compare import registerLayout  # noqa: E402
from mrmotion_slicer.watcher import watcher  # noqa: E402

__all__ = ["MAMOCSlicer", "MAMOCSlicerLogic", "MAMOCSlicerTest", "MAMOCSlicerWidget"]


class MAMOCSlicer(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("Correct motion")
        parent.categories = [translate("qSlicerAbstractCoreModule", "MRMotion")]
        parent.dependencies = ["Colors", "Volumes"]
        parent.contributors = ["The MRMotion contributors"]
        parent.helpText = _(
            "<p>Reduces motion artifacts in a 3D T1-weighted brain scan. Choose the volume and click "
            "<b>Correct</b>. The result is a new volume, shown beside the original and their difference; "
            "the original is never changed. Always read the two together.</p>"
            "<p>The first use asks before it installs PyTorch. No scan leaves this computer.</p>"
            "<p>This software is for research, and is not a medical device.</p>"
        )
        parent.acknowledgementText = _(
            "Builds on MAMOC: Van der Goten, Guo and Smith, <i>MAMOC: MRI Motion Correction via Masked "
            "Autoencoding</i>."
        )
        slicer.app.connect("startupCompleted()", self._onStartupCompleted)

    def _onStartupCompleted(self) -> None:
        registerLayout()
        watcher()
