"""The self-test, which runs alike in Slicer and in the test host."""

import tempfile
from pathlib import Path

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from mrmotion_slicer import views
from mrmotion_slicer.samples import loadSample


class DHoGMSlicerTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear(0)

    def test_checkMotion(self) -> None:
        slicer.util.selectModule("DHoGMSlicer")
        panel = slicer.util.getModuleWidget("DHoGMSlicer")
        results = {}
        for name, verdict in [("MRMotionStill", "good"), ("MRMotionMoved", "poor")]:
            volume = loadSample(name)
            self.delayDisplay(f"Checking {name}")
            slicer.app.processEvents()
            self.assertIs(panel.ui.inputSelector.currentNode(), volume)

            panel.ui.checkButton.click()
            record = panel.logic.find(volume)
            self.assertIsNotNone(record, panel.ui.messageLabel.text)
            results[verdict] = record.result
            self.assertEqual(record.result["verdict"], verdict)
            self.assertEqual(panel.ui.adviceLabel.text, record.result["advice"])
            self.assertEqual(panel.ui.regionsTable.rowCount, len(record.result["regions"]))
            self.assertEqual(views.layers("Red").GetBackgroundVolumeID(), volume.GetID())
            self.assertEqual(views.layers("Red").GetForegroundVolumeID(), record.volume("motionMap").GetID())

        where, why = panel.ui.whereSection, panel.ui.whySection
        where.collapsed, why.collapsed = True, False
        self.delayDisplay("Why")
        slicer.app.processEvents()
        self.assertGreaterEqual(why.height, why.heightForWidth(why.width))
        where.collapsed, why.collapsed = False, True

        self.assertGreater(results["poor"]["regions"][0]["score"], results["good"]["regions"][0]["score"])
        with tempfile.TemporaryDirectory() as folder:
            panel.logic.saveReport(volume, Path(folder, "report.html"))
            self.assertIn("Verdict: <b>poor</b>", Path(folder, "report.html").read_text(encoding="utf-8"))
        self.delayDisplay("Passed")
