import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK
from pydicom import Dataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.uid import EnhancedMRImageStorage, RLELossless, generate_uid
from scipy.spatial.transform import Rotation

from dicom_series import write_series
from mrmotion import MRMotionError, Scan, load_scan
from mrmotion.cohort.sources import find_sources
from mrmotion.scans.geometry import same_grid, to_ras

AFFINE = np.eye(4)
AFFINE[:3] = np.c_[Rotation.from_rotvec([0.3, 1.2, -0.2]).as_matrix() * [0.9, 1.1, -1.3], [-80, 12, 33]]
SCAN = Scan(np.random.default_rng(0).integers(0, 3000, (34, 36, 42)).astype(np.float32), AFFINE)


def assert_same(path, expected=SCAN):
    found, expected = to_ras(load_scan(path)), to_ras(expected)
    assert same_grid(found, expected)
    np.testing.assert_allclose(found.voxels, expected.voxels, atol=0.01)


def edit(files, **values):
    for file in files:
        image = pydicom.dcmread(file)
        image.update(values)
        image.save_as(file)


def compress(image, codec, folder):
    """By GDCM, or by pydicom for RLE."""
    if codec == "RLE":
        image.compress(RLELossless)
    elif codec:
        frames = []
        for pixels in image.pixel_array.reshape(-1, image.Rows, image.Columns):
            SimpleITK.WriteImage(
                SimpleITK.GetImageFromArray(pixels), folder / ".frame.dcm", True, compressor=codec
            )
            packed = pydicom.dcmread(folder / ".frame.dcm")
            frames += generate_frames(packed.PixelData, number_of_frames=1)
        image.file_meta.TransferSyntaxUID = packed.file_meta.TransferSyntaxUID
        image.PixelData = encapsulate(frames)
        image["PixelData"].VR = "OB"
    assert image.file_meta.TransferSyntaxUID.is_compressed == bool(codec)


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return [dataset]


@pytest.fixture
def files(tmp_path):
    return write_series(SCAN, tmp_path / "série 1")


@pytest.mark.parametrize("codec", [None, "RLE", "JPEG", "JPEG2000"])
def test_classic_with_a_scale_for_each_slice(files, tmp_path, codec):
    for index, file in enumerate(files):
        image = pydicom.dcmread(file)
        image.RescaleSlope, image.RescaleIntercept = 1 + index / 4, -3
        compress(image, codec, tmp_path)
        image.save_as(file)
    assert_same(files[0].parent, SCAN.with_voxels(SCAN.voxels * (1 + np.arange(42) / 4) - 3))


@pytest.mark.parametrize("codec", [None, "RLE", "JPEG", "JPEG2000"])
def test_enhanced_with_shuffled_frames(files, tmp_path, codec):
    order = np.random.default_rng(0).permutation(len(files))
    slices = [pydicom.dcmread(files[index]) for index in order]
    image = pydicom.dcmread(files[0])
    image.SOPClassUID = image.file_meta.MediaStorageSOPClassUID = EnhancedMRImageStorage
    image.set_pixel_data(np.stack([each.pixel_array for each in slices]), "MONOCHROME2", 16)
    image.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=image.ImageOrientationPatient),
        PixelMeasuresSequence=item(PixelSpacing=image.PixelSpacing),
    )
    image.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=each.ImagePositionPatient),
            PixelValueTransformationSequence=item(RescaleSlope=2 + int(index), RescaleIntercept=-3),
        )[0]
        for each, index in zip(slices, order, strict=True)
    ]
    del image.ImageOrientationPatient, image.ImagePositionPatient, image.PixelSpacing
    compress(image, codec, tmp_path)
    image.save_as(tmp_path / "enhanced.dcm")
    assert_same(tmp_path / "enhanced.dcm", SCAN.with_voxels(SCAN.voxels * (2 + np.arange(42)) - 3))


def test_stray_files_and_copies_are_ignored(files):
    shutil.copy(files[3], files[3].with_name("IM3 copy"))
    files[0].with_name("notes.txt").write_text("hello")
    assert_same(files[0].parent)


def test_the_one_t1_is_taken_and_two_are_listed(files, tmp_path):
    other = write_series(SCAN.with_voxels(SCAN.voxels + 1), tmp_path / "other")
    edit(
        other, SeriesDescription="t2_space_flair", StudyInstanceUID=pydicom.dcmread(files[0]).StudyInstanceUID
    )
    assert_same(tmp_path)
    assert [source.path for source in find_sources([str(tmp_path)])] == [str(files[0].parent)]

    edit(other, SeriesDescription="MPRAGE repeat")
    assert len(find_sources([str(tmp_path)])) == 2
    with pytest.raises(MRMotionError, match=r"2 series.*'MPRAGE repeat'.*'t1_mprage'"):
        load_scan(tmp_path)
    for file in other:
        file.rename(files[0].with_name(f"B{file.name}"))
    assert_same(files[7])


def test_missing_truncated_and_repeated_slices(files):
    folder, content = files[0].parent, files[9].read_bytes()
    files[9].write_bytes(content[:-500])
    with pytest.raises(MRMotionError, match="IM9 are truncated"):
        load_scan(folder)
    files[9].unlink()
    with pytest.raises(MRMotionError, match=r"missing \(1 of 42\)"):
        load_scan(folder)
    files[9].write_bytes(content)
    for file in files:
        edit([shutil.copy(file, file.with_name(f"{file.name}b"))], SOPInstanceUID=generate_uid())
    with pytest.raises(MRMotionError, match="time series"):
        load_scan(folder)


def test_one_slice_alone(files, tmp_path):
    with pytest.raises(MRMotionError, match="single slice"):
        load_scan(shutil.copy(files[0], tmp_path / "alone.dcm"))


def test_real_series_match_their_conversions(shared_data):
    assert_same(shared_data / "files/dicom-mixed", load_scan(shared_data / "heads/trio.nii.gz"))
    enhanced = shared_data / "files/enhanced-multiframe.dcm"
    assert_same(enhanced, load_scan(SimpleITK.ReadImage(enhanced)))
