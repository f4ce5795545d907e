"""Check motion, as a radiologist clicks through it."""

from collections import Counter

import numpy as np
import pytest

import mrmotion

slicer = pytest.importorskip("slicer")


def coloured(view):
    pixels = view.pixels().astype(int)
    return np.ptp(pixels, axis=2) > 12


def shifted_by(volume, millimetres):
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = np.eye(4)
    matrix[:3, 3] = millimetres
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
    volume.SetAndObserveTransformNodeID(transform.GetID())
    return transform


@pytest.fixture
def checked(app, check, load):
    """The result of clicking the button on the moved head."""
    volume = load()
    check.ui.checkButton.click()
    app.settle()
    assert check.ui.messageLabel.text == ""
    return check.logic.find(volume)


def test_empty_scene_says_what_to_do(check):
    assert not check.ui.checkButton.enabled
    assert "Sample Data" in check.ui.hintLabel.text


def test_samples_load_from_the_bundle(app, check):
    assert set(app.samples) == {"MRMotionStill", "MRMotionMoved"}
    app.samples["MRMotionStill"].click()
    app.settle()
    assert check.volume.GetName() == "MRMotionStill"


def test_volume_on_screen_is_preselected(app, load):
    first, _ = load(name="first"), load(name="second")
    app.show(first)
    for name in ("DHoGMSlicer", "MAMOCSlicer"):
        app.select(name)
        assert app.panel(name).ui.inputSelector.currentNode() is first


def test_panel_says_what_the_api_says(check, checked, small_heads):
    expected = mrmotion.check(small_heads["moved"])
    assert checked.result["p_motion"] == pytest.approx(expected.p_motion)
    assert checked.result["dhogm"]["score_3d"] == pytest.approx(expected.dhogm.score_3d)
    assert expected.verdict == "poor"
    assert check.ui.verdictLabel.text.lower() == f"{expected.grade} motion"
    assert "poor" in check.ui.confidenceLabel.text
    assert check.ui.adviceLabel.text == expected.advice
    assert check.ui.correctButton.visible
    assert check.ui.regionsTable.item(0, 0).text() == expected.regions[0].name
    assert all(label.pixmap for label in (check.ui.verdictIcon, check.ui.bandsPlot, check.ui.histogramPlot))


@pytest.mark.parametrize(("index", "role"), [(0, "motionMap"), (1, "publishedMap")])
def test_map_is_drawn_on_the_brain_alone_with_a_legend(app, check, checked, index, role):
    check.ui.mapComboBox.currentIndex = index
    view, scores = app.view("Red"), checked.volume(role)
    assert view.layers.GetForegroundVolumeID() == scores.GetID()
    with_legend = coloured(view)
    slicer.modules.colors.logic().GetColorLegendDisplayNode(scores).SetVisibility(False)
    drawn = coloured(view)
    assert (with_legend & ~drawn).sum() > 500

    view.layers.SetForegroundVolumeID(None)
    view.layers.SetLabelVolumeID(checked.volume("mask").GetID())
    brain = coloured(view)
    assert drawn.sum() > brain.sum() / 2
    assert (drawn & ~brain).sum() < brain.sum() / 200


def test_map_keeps_its_fixed_scale(checked):
    display = checked.volume("motionMap").GetDisplayNode()
    display.SetWindowLevel(0.2, 0.1)
    assert (display.GetWindowLevelMin(), display.GetWindowLevelMax()) == (0, 1)


def test_opacity_and_outline(app, check, checked):
    layers = app.view("Green").layers
    check.ui.opacitySlider.value = 75
    check.ui.outlineCheckBox.click()
    assert (layers.GetForegroundOpacity(), layers.GetLabelVolumeID()) == (
        0.75,
        checked.volume("mask").GetID(),
    )
    assert app.view("Green").node.GetUseLabelOutline()
    check.ui.outlineCheckBox.click()
    assert not layers.GetLabelVolumeID()


def test_region_click_moves_the_views_and_maps_follow_the_transform(app, check, checked):
    transform = shifted_by(checked.source, [10, -20, 30])
    app.settle()
    assert all(helper.GetParentTransformNode() is transform for helper in checked.helperVolumes())
    check.ui.regionsTable.selectRow(3)
    place = np.add(checked.result["regions"][3]["centre"], [10, -20, 30])
    for axis, name in enumerate(["Yellow", "Green", "Red"]):
        assert app.view(name).node.GetSliceToRAS().GetElement(axis, 3) == pytest.approx(place[axis])


def test_the_published_map_lists_its_cuboids_and_a_click_goes_into_one(app, check, checked, small_heads):
    table, scores = check.ui.regionsTable, checked.result["dhogm"]["cuboids"]
    check.ui.mapComboBox.currentIndex = 1
    listed = {table.item(row, 0).text(): table.item(row, 1).text() for row in range(table.rowCount)}
    assert list(listed.values()) == [f"{score:.2f}" for score in sorted(scores, reverse=True)]
    assert listed["left, back, upper"] == f"{scores[2]:.2f}"

    def go(name):
        table.selectRow(list(listed).index(name))
        views = enumerate(["Yellow", "Green", "Red"])
        return np.array([app.view(view).node.GetSliceToRAS().GetElement(axis, 3) for axis, view in views])

    first, second = go("left, back, upper"), go("right, front, lower")
    assert ((second - first) * [1, 1, -1] > 20).all()
    scan = small_heads["moved"]
    assert mrmotion.brain_mask(scan)[*np.rint(np.linalg.solve(scan.affine, [*first, 1])[:3]).astype(int)]
    check.ui.mapComboBox.currentIndex = 0
    assert table.item(0, 0).text() == checked.result["regions"][0]["name"]


def test_checking_again_replaces_the_result(app, check, checked):
    before = Counter(node.GetClassName() for node in slicer.mrmlScene.GetNodes())
    check.ui.checkButton.click()
    app.settle()
    assert Counter(node.GetClassName() for node in slicer.mrmlScene.GetNodes()) == before
    assert check.logic.find(check.volume) not in (None, checked)


def test_result_is_never_shown_against_another_volume(app, check, checked, load):
    source = checked.source
    other = load("still", "other")
    assert check.volume is other
    assert not check.ui.resultFrame.visible

    check.ui.inputSelector.setCurrentNode(source)
    app.settle()
    assert check.ui.resultFrame.visible
    app.select("Data")
    app.view("Green").layers.SetBackgroundVolumeID(other.GetID())
    app.settle()
    assert not app.view("Green").layers.GetForegroundVolumeID()
    assert app.view("Red").layers.GetForegroundVolumeID() == checked.volume("motionMap").GetID()


@pytest.mark.parametrize("change", ["voxel", "spacing", "map deleted"])
def test_result_goes_stale_with_its_volume(app, check, checked, change):
    if change == "voxel":
        slicer.util.arrayFromVolume(checked.source)[40, 40, 40] += 1
        slicer.util.arrayFromVolumeModified(checked.source)
    elif change == "spacing":
        checked.source.SetSpacing(2, 2, 1.9)
    else:
        slicer.mrmlScene.RemoveNode(checked.volume("publishedMap"))
    app.settle()
    assert not check.ui.resultFrame.visible
    assert "changed since it was checked" in check.ui.hintLabel.text
    assert not app.view("Red").layers.GetForegroundVolumeID()


def test_renaming_does_not_spoil_a_result(app, check, checked):
    checked.source.SetName("renamed")
    app.settle()
    assert check.ui.resultFrame.visible


def test_deleting_the_input_takes_its_maps(app, check, checked):
    slicer.mrmlScene.RemoveNode(checked.source)
    app.settle()
    assert slicer.util.getNodesByClass("vtkMRMLVolumeNode") == []
    assert not check.ui.resultFrame.visible


def test_check_all_skips_our_outputs_and_survives_a_bad_volume(app, correct, load, small_heads):
    moved = load()
    corrected = correct.run().corrected
    flat = load(small_heads["still"].with_voxels(np.ones(small_heads["still"].shape, np.float32)), "flat")
    still = load("still", "still")
    app.select("DHoGMSlicer")
    check = app.panel("DHoGMSlicer")
    check.ui.checkAllButton.click()
    correct.wait(lambda: not check.isBusy)

    table = check.ui.volumesTable
    assert table.visible
    assert [table.item(row, 0).text() for row in range(table.rowCount)] == ["scan", "flat", "still"]
    assert [check.logic.find(each).result["verdict"] for each in (moved, still)] == ["poor", "good"]
    check.onVolumeClicked(1)
    with pytest.raises(mrmotion.errors.MRMotionError) as refusal:
        check.logic.check(flat)
    assert (check.volume, check.ui.messageLabel.text) == (flat, str(refusal.value))
    with pytest.raises(mrmotion.errors.MRMotionError, match="Smoothing fools the check"):
        check.logic.check(corrected)


def test_check_all_can_be_stopped(app, check, load, correct):
    volume = load()
    check.ui.checkAllButton.click()
    assert check.ui.checkAllButton.text == "Stop"
    check.ui.checkAllButton.click()
    correct.wait(lambda: not check._next.active)
    assert check.logic.find(volume) is None


def test_missing_model_file_is_named_and_the_old_result_kept(check, checked, tmp_path):
    check.ui.modelPathEdit.currentPath = str(tmp_path / "site.json")
    check.ui.checkButton.click()
    assert "site.json" in check.ui.messageLabel.text
    assert check.logic.find(check.volume) == checked
    check.ui.modelPathEdit.currentPath = ""
    check.ui.checkButton.click()
    assert check.ui.messageLabel.text == ""


def test_running_out_of_memory_leaves_no_half_made_node(app, check, load, monkeypatch):
    volume = load()
    monkeypatch.setattr("mrmotion.dhogm.result.Check.to_dict", lambda self: np.empty(1 << 60, np.uint8))
    check.ui.checkButton.click()
    assert "out of memory" in check.ui.messageLabel.text
    assert slicer.util.getNodesByClass("vtkMRMLVolumeNode") == [volume]
    assert slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode") == []
