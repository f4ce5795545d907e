"""What leaves the module: scenes, reports, DICOM series and single files."""

import resource
from contextlib import contextmanager

import numpy as np
import pytest
from pydicom import dcmread

from dicom_series import write_series
from mrmotion.scans import Scan
from mrmotion.scans.geometry import same_grid
from mrmotion.scans.io import load_scan

slicer = pytest.importorskip("slicer")


@contextmanager
def full_disk():
    """The system refuses to let any file grow past 8 kB."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def from_dicom(correct, load, small_heads, tmp_path, monkeypatch):
    """A corrected volume whose source is in the DICOM database. Returns the database."""
    files = write_series(small_heads["moved"], tmp_path / "series")
    database = {dcmread(file).SOPInstanceUID: str(file) for file in files}
    monkeypatch.setattr(slicer.dicomDatabase, "fileForInstance", lambda uid: database.get(uid, ""))
    load().SetAttribute("DICOM.instanceUIDs", " ".join(database))
    correct.run()
    return database


@pytest.mark.parametrize("handedness", [1, -1])
def test_results_settings_and_views_survive_a_saved_scene(
    app, check, correct, load, small_heads, tmp_path, handedness
):
    def state():
        app.settle()
        views = [app.view(name) for name in ("MRMotionOriginal", "MRMotionCorrected", "MRMotionChange")]
        return {
            "check": check.logic.find(check.volume).result,
            "correction": correct.logic.find(correct.panel.volume).result,
            "settings": (check.ui.opacitySlider.value, correct.ui.passesSpinBox.value),
            "layout": app.layout.layout,
            "views": [(view.node.GetLayoutLabel(), round(view.node.GetSliceOffset(), 2)) for view in views],
        }, np.hstack([view.pixels() for view in views]).astype(int)

    scan = small_heads["moved"]
    theirs = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView
    app.layout.setLayout(theirs)
    volume = load(Scan(scan.voxels, scan.affine * [handedness, 1, 1, 1]), 'Zoë "T1" <5%>; more')
    check.ui.opacitySlider.value, correct.ui.passesSpinBox.value = 66, 7
    check.logic.show(check.logic.check(volume))
    correct.run()
    app.view("MRMotionOriginal").scroll(5)
    before, pixels = state()
    correct.ui.flickerButton.click()
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))

    slicer.mrmlScene.Clear(0)
    app.settle()
    assert (app.layout.layout, correct.ui.passesSpinBox.value) == (theirs, 0)
    assert not correct.ui.resultFrame.visible
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    after, reopened = state()
    assert after == before
    assert (np.abs(reopened - pixels).max(axis=2) > 12).mean() < 0.005
    assert correct.ui.resultFrame.visible

    app.view("MRMotionChange").scroll(2)
    assert (
        app.view("MRMotionOriginal").node.GetSliceOffset() == app.view("MRMotionChange").node.GetSliceOffset()
    )
    correct.ui.compareButton.click()
    assert app.layout.layout == theirs
    assert (
        app.view("Red").layers.GetForegroundVolumeID()
        == check.logic.find(check.volume).volume("motionMap").GetID()
    )
    correct.logic.show(correct.logic.find(check.volume))
    check.logic.saveReport(check.volume, tmp_path / "report.html")


def test_scene_added_to_another_keeps_each_result_with_its_own_volume(app, check, load, tmp_path):
    check.logic.check(load("moved", "moved"))
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    check.logic.check(load("still", "still"))  # its nodes get the ids that the saved ones have
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), False)
    app.settle()
    verdicts = [check.logic.find(slicer.util.getNode(name)).result["verdict"] for name in ("still", "moved")]
    assert verdicts == ["good", "poor"]


def test_report_has_no_name_or_path_unless_asked(correct, load, answer, tmp_path):
    load(name="Doe <b>Jane</b>")
    correct.ui.modelPathEdit.currentPath = "/home/jdoe/models/site.safetensors"
    correct.run()
    answer(tmp_path / "plain")
    correct.ui.reportButton.click()
    page = (tmp_path / "plain.html").read_text()
    assert "Smoothed by a stand-in" in page
    assert "Verdict: <b>poor</b>" in page
    assert not any(private in page for private in ("Jane", "/home/jdoe", str(tmp_path)))

    correct.ui.identifyCheckBox.checked = True
    answer(tmp_path / "named.html")
    correct.ui.reportButton.click()
    assert "Doe &lt;b&gt;Jane" in (tmp_path / "named.html").read_text()

    answer(tmp_path / "plain")
    correct.ui.reportButton.click()
    assert "exists" in correct.ui.messageLabel.text
    assert (tmp_path / "plain.html").read_text() == page


def test_export_dicom(correct, from_dicom, answer, tmp_path):
    assert correct.ui.exportButton.visible
    for number in (1, 2):
        answer(tmp_path)
        correct.ui.exportButton.click()
        assert f"motion-corrected-{number}" in correct.ui.messageLabel.text
    files = [dcmread(file) for file in sorted((tmp_path / "motion-corrected-1").iterdir())]
    assert {file.SourceImageSequence[0].ReferencedSOPInstanceUID for file in files} == set(from_dicom)
    assert files[0].DerivationDescription == "DERIVED: motion corrected by MRMotion, a stand-in"
    voxels = np.stack([file.pixel_array * file.RescaleSlope for file in files])
    assert np.allclose(
        voxels, slicer.util.arrayFromVolume(correct.logic.find(correct.panel.volume).corrected), atol=0.01
    )

    from_dicom.popitem()
    answer(tmp_path)
    correct.ui.exportButton.click()
    assert "no longer in the DICOM database" in correct.ui.messageLabel.text


@pytest.mark.parametrize("name", ["out.nii.gz", "out.nrrd"])
def test_other_sources_are_offered_nifti_and_nrrd(correct, load, answer, small_heads, tmp_path, name):
    load()
    record = correct.run()
    assert not correct.ui.exportButton.visible
    answer(tmp_path / name)
    correct.ui.saveButton.click()
    saved = load_scan(tmp_path / name)
    assert same_grid(saved, small_heads["moved"])
    assert np.array_equal(saved.voxels.T, slicer.util.arrayFromVolume(record.corrected))


@pytest.mark.parametrize("name", ["out.nii.gz", "out.nrrd", "dicom"])
def test_a_correction_opened_again_is_still_refused(app, correct, check, from_dicom, load, tmp_path, name):
    record, path = correct.logic.find(correct.panel.volume), tmp_path / name
    if name == "dicom":
        correct.logic.exportDicom(record.corrected, path)
        exported = {dcmread(file).SOPInstanceUID: str(file) for file in path.iterdir()}
        from_dicom.update(exported)
        load().SetAttribute("DICOM.instanceUIDs", " ".join(exported))
    else:
        correct.logic.saveVolume(record.corrected, path)
        slicer.util.loadVolume(path, {"name": "again"})
    original, again = check.logic.checkAll().values()
    assert original.result["verdict"] == "poor"
    assert "Smoothing fools the check" in str(again)


def test_original_file_is_never_overwritten(app, correct, answer, small_heads, tmp_path):
    from mrmotion.scans.io import save_scan

    save_scan(small_heads["moved"], path := tmp_path / "t1.nii.gz")
    before = path.read_bytes()
    slicer.util.loadVolume(path, {"name": "t1"})
    app.settle()
    correct.run()
    answer(path)
    correct.ui.saveButton.click()
    assert "original scan's own file" in correct.ui.messageLabel.text
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("button", "name"),
    [("reportButton", "r.html"), ("saveButton", "v.nii.gz"), ("saveButton", "v.nrrd"), ("exportButton", "")],
)
def test_full_disk_leaves_nothing_behind(correct, from_dicom, answer, tmp_path, button, name):
    (folder := tmp_path / "out").mkdir()
    answer(folder / name)
    with full_disk():
        getattr(correct.ui, button).click()
    assert "Cannot write" in correct.ui.messageLabel.text
    assert list(folder.iterdir()) == []

    answer(folder / name)
    getattr(correct.ui, button).click()
    assert len(list(folder.iterdir())) == 1
