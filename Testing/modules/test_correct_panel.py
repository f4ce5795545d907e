"""Correct and its comparison. All but the first test put a stand-in behind the real worker."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

slicer = pytest.importorskip("slicer")

VIEWS = ["MRMotionOriginal", "MRMotionCorrected", "MRMotionChange"]


def backgrounds(app):
    return [app.view(name).layers.GetNodeReference("backgroundVolume") for name in VIEWS]


def window(volume):
    return volume.GetDisplayNode().GetWindow(), volume.GetDisplayNode().GetLevel()


@pytest.fixture
def record(correct, load):
    load()
    return correct.run()


def test_one_click_carries_a_poor_scan_through_the_real_network(app, correct, check, load):
    volume = load()
    correct.behave(None)
    correct.ui.deviceComboBox.currentIndex, correct.ui.passesSpinBox.value = 1, 2
    correct.ui.keepSpinBox.value = 0.6
    check.ui.checkButton.click()
    check.ui.correctButton.click()
    correct.finish()
    record = correct.logic.find(volume)
    assert record, correct.ui.messageLabel.text
    settings = record.result["settings"]
    assert (settings["device"], settings["passes"], settings["keep"]) == ("cpu", 2, 0.6)
    assert backgrounds(app) == [volume, record.corrected, record.volume("difference")]
    assert slicer.util.arrayFromVolume(record.volume("difference")).any()


def test_voxels_and_geometry_cross_the_pipes_exactly(record, small_heads):
    from mrmotion_slicer.volumes import scanFromVolume

    scan, corrected = small_heads["moved"], scanFromVolume(record.corrected)
    assert np.array_equal(corrected.voxels, (scan.voxels + np.roll(scan.voxels, 1, axis=1)) / 2)
    assert np.allclose(corrected.affine, scan.affine)
    assert np.array_equal(scanFromVolume(record.source).voxels, scan.voxels)
    assert np.array_equal(scanFromVolume(record.volume("difference")).voxels, corrected.voxels - scan.voxels)


def test_corrected_volume_cannot_pass_for_an_acquired_one(correct, load):
    volume = load(name="T1")
    volume.SetAttribute("DICOM.instanceUIDs", "1.2.3 1.2.4")
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    volume.SetAndObserveTransformNodeID(transform.GetID())
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    study = tree.CreateStudyItem(tree.CreateSubjectItem(tree.GetSceneItemID(), "patient"), "study")
    tree.CreateItem(study, volume)
    correct.ui.passesSpinBox.value = 5

    corrected = correct.run().corrected
    assert corrected.GetName() == "Motion-corrected T1 (stand-in, 5 passes, keep 0.9)"
    assert corrected.GetAttribute("MRMotion.SourceName") == "T1"
    assert json.loads(corrected.GetAttribute("MRMotion.Settings"))["passes"] == 5
    assert corrected.GetAttribute("DICOM.instanceUIDs") is None
    assert corrected.GetParentTransformNode() is transform
    assert tree.GetItemParent(tree.GetItemByDataNode(corrected)) == study
    assert correct.ui.inputSelector.currentNode() is volume


@pytest.mark.parametrize(("index", "plane"), [(0, "Axial"), (1, "Coronal"), (2, "Sagittal")])
def test_views_are_linked_in_slice_pan_and_zoom(app, correct, record, index, plane):
    def states():
        nodes = [app.view(name).node for name in VIEWS]
        return [(node.GetSliceOffset(), node.GetXYZOrigin(), node.GetFieldOfView()) for node in nodes]

    correct.ui.orientationComboBox.currentIndex = index
    correct.panel.showInViews()
    app.settle()
    assert [app.view(name).node.GetOrientation() for name in VIEWS] == [plane] * 3
    users = app.view("Red").node.GetSliceOffset()
    gestures = [
        lambda view: view.scroll(3),
        lambda view: view.drag("Middle", 20, 9),
        lambda view: view.drag("Right", 0, 40),
    ]
    for part, (name, gesture) in enumerate(zip(VIEWS, gestures, strict=True)):
        before = states()
        gesture(app.view(name))
        after = states()
        assert after[0][part] != before[0][part]
        assert all(np.allclose(np.hstack(state), np.hstack(after[0])) for state in after)
    assert app.view("Red").node.GetSliceOffset() == users


def test_original_and_corrected_share_one_window(record):
    assert window(record.corrected) == window(record.source)
    for volume, setting in [(record.source, (90, 60)), (record.corrected, (150, 80))]:
        volume.GetDisplayNode().AutoWindowLevelOff()
        volume.GetDisplayNode().SetWindowLevel(*setting)
        assert window(record.corrected) == window(record.source) == setting


def test_difference_diverges_from_black_at_zero(app, record):
    display = record.volume("difference").GetDisplayNode()
    display.SetLevel(5)
    assert display.GetLevel() == 0
    pixels, legend = np.split(app.view(VIEWS[2]).pixels().astype(int), [-120])
    assert (np.ptp(legend, axis=2) > 50).sum() > 500
    warmth = pixels[..., 0] - pixels[..., 2]
    assert min((warmth > 50).sum(), (warmth < -50).sum()) > 1000
    assert not pixels[0].any()


def test_flicker_labels_what_it_shows_and_ends_on_the_corrected(app, correct, record):
    middle = app.view(VIEWS[1]).node
    correct.ui.flickerButton.click()
    for volume, label in [
        (record.source, "Original"),
        (record.corrected, "Corrected (derived)"),
        (record.source, "Original"),
    ]:
        correct.wait(lambda volume=volume: backgrounds(app)[1] is volume, seconds=20)
        assert middle.GetLayoutLabel() == label
    app.select("Data")
    assert (backgrounds(app)[1], middle.GetLayoutLabel()) == (record.corrected, "Corrected (derived)")
    assert not correct.ui.flickerButton.checked


def test_uncertainty_is_made_on_request_for_the_same_correction(app, correct, record):
    corrected = record.corrected
    assert record.volume("uncertainty") is None
    correct.ui.passesSpinBox.value = 9
    app.view(VIEWS[0]).scroll(4)
    offset = app.view(VIEWS[0]).node.GetSliceOffset()
    correct.ui.changeComboBox.currentIndex = 1
    correct.panel.onChangeView(1)
    correct.finish()
    assert backgrounds(app)[1:] == [corrected, record.volume("uncertainty")]
    assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == 4
    assert app.view(VIEWS[2]).node.GetLayoutLabel() == "Uncertainty"
    assert app.view(VIEWS[2]).node.GetSliceOffset() == offset


def test_comparison_opens_at_the_slice_being_read(app, correct, load):
    load()
    app.view("Red").scroll(7)
    correct.run()
    assert {app.view(name).node.GetSliceOffset() for name in VIEWS} == {app.view("Red").node.GetSliceOffset()}


def test_user_gets_their_layout_back(app, correct, load):
    theirs = slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpGreenSliceView
    app.layout.setLayout(theirs)
    load()
    correct.run()
    correct.run()
    assert app.layout.layout != theirs
    correct.ui.compareButton.click()
    assert app.layout.layout == theirs
    correct.ui.compareButton.click()
    assert app.view(VIEWS[0]).node.IsMappedInLayout()


@pytest.mark.parametrize("comparing", [True, False])
def test_slicer_starts_next_time_with_the_users_layout(app, correct, load, comparing):
    import qt

    from host.pythonqt import unwrap

    app.layout.setLayout(theirs := slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpGreenSliceView)
    load()
    correct.run()
    if not comparing:
        app.layout.setLayout(theirs := slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView)
    qt.QSettings().setValue("MainWindow/layout", app.layout.layout)  # as the main window does on closing
    unwrap(slicer.app).aboutToQuit.emit()
    assert int(qt.QSettings().value("MainWindow/layout")) == theirs


@pytest.mark.parametrize("plane", range(3))
def test_comparison_fills_its_views_with_what_was_corrected(app, correct, load, small_heads, plane):
    scan = small_heads["moved"]
    volume = load(scan.with_voxels(np.pad(scan.voxels, [(0, 70), (0, 60), (0, 50)])))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(np.eye(4) + 80 * np.eye(4, k=3)))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    middle = scan.affine[:3] @ [*np.divide(scan.shape, 2), 1] + [80, 0, 0]
    for name in ("Red", "Green", "Yellow"):
        app.view(name).node.JumpSliceByOffsetting(*middle)
    correct.ui.orientationComboBox.currentIndex = plane
    correct.run()
    for name in VIEWS[:2]:
        head = app.view(name).pixels().any(axis=2)
        rows, columns = head.any(axis=1), head.any(axis=0)
        assert columns.mean() > 0.8
        assert abs(np.flatnonzero(rows).mean() / len(rows) - 0.5) < 0.05


def test_second_run_uses_the_warm_worker_and_keeps_the_first_volume(correct, record):
    first, processes = record.corrected, correct.processes()
    second = correct.run()
    assert len(processes) == 2
    assert correct.processes() == processes
    assert second.corrected is not first
    assert slicer.mrmlScene.IsNodePresent(first)
    assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == 4


@pytest.mark.parametrize(
    "event", ["source edited", "corrected edited", "source deleted", "other loaded", "view changed"]
)
def test_comparison_closes_when_it_would_mislead(app, correct, record, load, event):
    corrected = record.corrected
    if event.endswith("edited"):
        volume = record.volume(event.split()[0])
        slicer.util.arrayFromVolume(volume)[30] = 0
        slicer.util.arrayFromVolumeModified(volume)
    elif event == "source deleted":
        slicer.mrmlScene.RemoveNode(record.source)
    elif event == "other loaded":
        load("still", "other")
    else:
        app.view(VIEWS[1]).layers.SetBackgroundVolumeID(record.source.GetID())
    app.settle()
    assert app.layout.layout == slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    assert correct.ui.resultFrame.visible == (event == "view changed")
    assert slicer.mrmlScene.IsNodePresent(corrected)


def test_console_use_waits_for_the_result_or_raises(correct, load):
    from mrmotion.errors import MRMotionError

    volume = load()
    logic = slicer.util.getModuleLogic("MAMOCSlicer")
    assert logic.correct(volume, passes=3).result["settings"]["passes"] == 3
    correct.behave("refuse")
    with pytest.raises(MRMotionError, match="looks like CT"):
        logic.correct(volume)


def test_console_example_in_the_docs(correct, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "slicer.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {"slicer": slicer})
    assert capsys.readouterr().out.startswith("poor")
    assert {path.name for path in tmp_path.iterdir()} == {"corrected.nii.gz", "report.html"}
