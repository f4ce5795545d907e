import shutil
import subprocess

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread
from scipy.spatial.transform import Rotation

from dicom_series import write_series
from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.scans.dicom_export import export_dicom
from mrmotion.scans.geometry import crop, same_grid, to_ras


@pytest.fixture
def scan():
    """Oblique, sagittal and left-handed, with unequal sides."""
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", [80, 9, 95], degrees=True).as_matrix() * [0.9, 1.1, -1.3]
    affine[:3, 3] = 12, -30, 7
    return Scan(np.random.default_rng(0).uniform(0, 700, (12, 10, 8)).astype(np.float32), affine)


@pytest.fixture
def source(scan, tmp_path):
    return write_series(scan, tmp_path / "source")


def read_with_itk(files):
    image = sitk.ReadImage([str(file) for file in files] if len(files) > 1 else files[0], sitk.sitkFloat32)
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return to_ras(Scan(sitk.GetArrayFromImage(image).T, np.diag([-1, -1, 1, 1]) @ affine))


def assert_reads_back(files, scan):
    back, scan = read_with_itk(files), to_ras(scan)
    assert same_grid(back, scan)
    assert np.abs(back.voxels - scan.voxels).max() <= np.abs(scan.voxels).max() / 32767


def errors_of_dciodvfy(file):
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy (dicom3tools) is not installed")
    lines = subprocess.run(
        ["dciodvfy", file], capture_output=True, text=True, errors="replace"
    ).stderr.splitlines()
    assert "MRImage" in lines
    return [line for line in lines if line.startswith("Error")]


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, -40), (1e-4, 0), (1e4, 0)])
def test_another_reader_gets_the_same_values_in_the_same_places(scan, source, tmp_path, gain, offset):
    scan = scan.with_voxels(scan.voxels * gain + offset)
    assert_reads_back(export_dicom(to_ras(scan), source[::-1], tmp_path / "out"), scan)


def test_series_is_new_and_derived_in_the_same_study(scan, source, tmp_path):
    new = [dcmread(file) for file in export_dicom(scan, source, tmp_path / "out", description="model a")]
    old = {file.SOPInstanceUID: file for file in map(dcmread, source)}
    assert len({file.SOPInstanceUID for file in new} - set(old)) == len(old)
    assert len({file.SeriesInstanceUID for file in new}) == 1
    for file in new:
        origin = old[file.SourceImageSequence[0].ReferencedSOPInstanceUID]
        for keyword in ("PatientID", "StudyInstanceUID", "FrameOfReferenceUID", "ImagePositionPatient"):
            assert file[keyword].value == origin[keyword].value
        assert file.PatientName == "Müller^Zoë"
        assert file.SeriesInstanceUID != origin.SeriesInstanceUID
        assert (file.Modality, file.ImageType[0], file.DerivationDescription) == ("MR", "DERIVED", "model a")
        assert file.SeriesDescription == "DERIVED motion-corrected t1_mprage"
        assert not any(element.is_private for element in file)


def test_dciodvfy_finds_no_error(scan, source, tmp_path):
    assert errors_of_dciodvfy(source[0])  # so it can fail: the source is too bare to be valid
    assert errors_of_dciodvfy(export_dicom(scan, source, tmp_path / "out")[0]) == []


@pytest.mark.parametrize("name", ["dicom-mixed", "enhanced-multiframe.dcm"])
def test_real_scanners_files(shared_data, tmp_path, name):
    files = [shared_data / "files" / name]
    if files[0].is_dir():
        reader, folder = sitk.ImageSeriesReader, str(files[0])
        files = max(
            (reader.GetGDCMSeriesFileNames(folder, uid) for uid in reader.GetGDCMSeriesIDs(folder)), key=len
        )
    scan = read_with_itk(files)
    written = export_dicom(scan, files, tmp_path / "out")
    assert_reads_back(written, scan)
    assert errors_of_dciodvfy(written[len(written) // 2]) == []


def test_scan_off_its_slices_is_refused(scan, source, tmp_path):
    shifted = scan.affine.copy()
    shifted[0, 3] += 2
    for other in (Scan(scan.voxels, shifted), crop(scan, np.s_[:, :, :-1])):
        with pytest.raises(MRMotionError, match="no longer lies on its DICOM slices"):
            export_dicom(other, source, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_nothing_is_overwritten(scan, source, tmp_path):
    with pytest.raises(MRMotionError, match="new or empty folder"):
        export_dicom(scan, source, source[0].parent)
    (tmp_path / "empty").mkdir()
    assert all(file.is_file() for file in export_dicom(scan, source, tmp_path / "empty"))


def test_missing_source_is_named(scan, source, tmp_path):
    source[3].unlink()
    with pytest.raises(MRMotionError, match="IM3"):
        export_dicom(scan, source, tmp_path / "out")
