"""The self-test, which runs alike in Slicer and in the test host."""

import tempfile
import time
from pathlib import Path

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from mrmotion_slicer import compare
from mrmotion_slicer.samples import loadSample

TIME_LIMIT_S = 900
WINDOW = (1400, 900)  # a laptop's, where the views' bars compete for width


class MAMOCSlicerTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear(0)
        slicer.util.mainWindow().resize(*WINDOW)

    def test_correct(self) -> None:
        still = slicer.util.arrayFromVolume(loadSample("MRMotionStill")).astype(np.float32)
        volume = loadSample("MRMotionMoved")
        moved = slicer.util.arrayFromVolume(volume).copy()
        slicer.util.selectModule("MAMOCSlicer")
        panel = slicer.util.getModuleWidget("MAMOCSlicer")
        self.delayDisplay("Correcting MRMotionMoved")
        slicer.app.processEvents()
        self.assertIs(panel.ui.inputSelector.currentNode(), volume)

        panel.ui.correctButton.click()
        deadline = time.monotonic() + TIME_LIMIT_S
        while panel.isBusy and time.monotonic() < deadline:
            slicer.app.processEvents()
            time.sleep(0.001)
        record = panel.logic.find(volume)
        self.assertIsNotNone(record, panel.ui.messageLabel.text)

        corrected = slicer.util.arrayFromVolume(record.corrected)
        self.assertNotEqual(record.result["status"], "already_fine")
        self.assertLess(np.square(corrected - still).mean(), np.square(moved - still).mean())
        self.assertTrue(np.array_equal(slicer.util.arrayFromVolume(volume), moved))
        self.assertTrue(
            np.allclose(slicer.util.arrayFromVolume(record.volume("difference")), corrected - moved)
        )
        self.assertEqual(compare.shown(), record)
        self.assertEqual(record.corrected.GetDisplayNode().GetWindow(), volume.GetDisplayNode().GetWindow())
        self._assertViewsAlike()
        panel.ui.flickerButton.click()
        self._assertViewsAlike()
        panel.ui.flickerButton.click()
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "corrected.nii"))
            panel.logic.saveVolume(record.corrected, path)
            saved = slicer.util.loadVolume(path, {"name": "saved"})
        self.assertTrue(np.array_equal(slicer.util.arrayFromVolume(saved), corrected))
        self.delayDisplay("Passed")

    def _assertViewsAlike(self) -> None:
        self.delayDisplay("Comparing")
        slicer.app.processEvents()
        first, *others = (
            slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode") for name in compare.VIEWS
        )
        for view in others:
            np.testing.assert_allclose(view.GetDimensions()[:2], first.GetDimensions()[:2], atol=1)
            np.testing.assert_allclose(view.GetFieldOfView()[:2], first.GetFieldOfView()[:2], rtol=0.01)
