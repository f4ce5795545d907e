"""One scan is the same in every format, and bad input gets a message that names the file and the cause."""

import gzip
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import SimpleITK
from scipy.spatial.transform import Rotation

from mrmotion import MRMotionError, Scan, load_scan, save_scan
from mrmotion.scans.files import atomic_write
from mrmotion.scans.formats import WRITABLE_SUFFIXES
from mrmotion.scans.geometry import same_grid
from mrmotion.scans.itk import to_itk

AFFINE = np.eye(4)
AFFINE[:3] = np.c_[Rotation.from_rotvec([0.3, 1.2, -0.2]).as_matrix() * [0.9, 1.1, -1.3], [-80, 12, 33]]
SCAN = Scan(np.random.default_rng(0).integers(0, 250, (24, 28, 20)).astype(np.float32), AFFINE)


def assert_same(found, expected=SCAN, atol=0):
    assert found.voxels.dtype == np.float32
    assert same_grid(found, expected)
    np.testing.assert_allclose(found.voxels, expected.voxels, atol=atol)


def nifti(path, voxels, affine=AFFINE):
    nibabel.Nifti1Image(voxels, affine).to_filename(path)
    return path


def refused(path, cause):
    with pytest.raises(MRMotionError, match=cause) as caught:
        load_scan(path)
    assert str(caught.value).startswith(f"{path}: ")


@pytest.mark.parametrize("suffix", [*WRITABLE_SUFFIXES, ".NII.GZ", ".Nii.gz", ".NRRD", ".MGZ"])
def test_round_trip_keeps_the_scan_and_its_mark(tmp_path, suffix):
    path = tmp_path / "new folder" / f"Zoë's T1.v2{suffix}"
    save_scan(SCAN, path, description="DERIVED mark")
    assert_same(load_scan(path))
    assert list(path.parent.iterdir()) == [path]
    content = path.read_bytes()
    assert load_scan(path).description == "DERIVED mark"
    assert b"DERIVED mark" in (gzip.decompress(content) if suffix.lower().endswith("gz") else content)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".hdr"])
def test_files_from_itk(tmp_path, suffix):
    SimpleITK.WriteImage(to_itk(SCAN), tmp_path / f"scan{suffix}")
    assert_same(load_scan(tmp_path / f"scan{suffix}"))


def test_itk_places_our_nifti_where_we_do(tmp_path):
    save_scan(SCAN, tmp_path / "scan.nii")
    assert_same(load_scan(SimpleITK.ReadImage(tmp_path / "scan.nii")))


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("stored", ["u1", "<i2", ">i2", "u2", "i4", "f8", "c8"])
def test_any_type_with_one_frame(tmp_path, kind, stored):
    header = kind.header_class(endianness=">" if ">" in stored else "<")
    image = kind(SCAN.voxels[..., None].astype(stored), AFFINE, header, dtype=stored)
    image.to_filename(tmp_path / "scan.nii.gz")
    assert_same(load_scan(tmp_path / "scan.nii.gz"))
    assert_same(load_scan(image))


def test_scaling_units_and_nans(tmp_path):
    scaled = SCAN.with_voxels(SCAN.voxels * 0.37 - 5)
    image = nibabel.Nifti1Image(scaled.voxels, np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE, dtype="i2")
    image.header.set_xyzt_units("meter")
    image.to_filename(tmp_path / "scaled.nii")
    assert_same(load_scan(tmp_path / "scaled.nii"), scaled, atol=0.01)

    holed = np.where(SCAN.voxels < 20, np.nan, SCAN.voxels)
    assert_same(load_scan(nifti(tmp_path / "nan.nii", holed)), SCAN.with_voxels(np.nan_to_num(holed)))
    load_scan(SCAN.with_voxels(holed))
    assert np.isnan(holed).any(), "the caller's array must be left alone"


def test_a_gz_that_the_browser_unpacked(tmp_path):
    assert_same(load_scan(nifti(tmp_path / "scan.nii", SCAN.voxels).rename(tmp_path / "scan.nii.gz")))


def test_four_dimensional_itk_with_one_frame():
    assert_same(load_scan(SimpleITK.JoinSeries([to_itk(SCAN)])))


def test_nifti_without_nibabel_as_in_slicer(tmp_path, monkeypatch):
    monkeypatch.setattr("mrmotion.scans.io.find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "mrmotion.scans.nifti", None)
    save_scan(SCAN, tmp_path / "scan.nii.gz", description="DERIVED")
    assert_same(load_scan(tmp_path / "scan.nii.gz"))
    assert nibabel.load(tmp_path / "scan.nii.gz").header["descrip"] == b"DERIVED"


def test_missing_empty_and_unknown(tmp_path):
    refused(tmp_path / "gone.nii", "does not exist")
    refused(tmp_path, "no DICOM")
    for name, content, cause in [
        ("a.nii", "", "empty"),
        ("a.txt", "x", "known format"),
        ("b.nii", "x" * 999, "damaged"),
    ]:
        (tmp_path / name).write_text(content)
        refused(tmp_path / name, cause)


@pytest.mark.parametrize("suffix", WRITABLE_SUFFIXES)
@pytest.mark.parametrize("kept", [0.003, 0.6])
def test_truncated(tmp_path, suffix, kept):
    save_scan(SCAN, path := tmp_path / f"scan{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    refused(path, "truncated")


def test_one_changed_byte_in_a_gz(tmp_path):
    content = bytearray(gzip.compress(nibabel.Nifti1Image(SCAN.voxels, AFFINE).to_bytes(), 0))
    content[5000] ^= 1
    (tmp_path / "scan.nii.gz").write_bytes(content)
    refused(tmp_path / "scan.nii.gz", "damaged")


def test_not_one_volume(tmp_path):
    refused(nifti(tmp_path / "a.nii", SCAN.voxels[:, :, :1]), "single slice")
    refused(nifti(tmp_path / "b.nii", SCAN.voxels[:, :, 0]), "single slice")
    refused(nifti(tmp_path / "c.nii", np.stack([SCAN.voxels] * 5, -1)), "time series.*5 volumes")
    refused(nifti(tmp_path / "d.nii", np.zeros((9, 9, 9), [(each, "u1") for each in "RGB"])), "colour")
    SimpleITK.WriteImage(SimpleITK.Image([9, 9, 9], SimpleITK.sitkVectorUInt8, 3), tmp_path / "e.nrrd")
    refused(tmp_path / "e.nrrd", "colour")


@pytest.mark.parametrize("row", [[0, 0, 0, 0], [np.nan, 0, 0, 0], AFFINE[1]])
def test_broken_affine(tmp_path, row):
    content = bytearray(nibabel.Nifti1Image(SCAN.voxels, AFFINE).to_bytes())
    content[280:296] = np.array(row, "<f4").tobytes()  # srow_x
    (tmp_path / "scan.nii").write_bytes(content)
    refused(tmp_path / "scan.nii", "affine")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_huge_headers_under_a_memory_cap(tmp_path):
    for name, side in [("huge.nii", 30000), ("within.nii", 1200)]:
        header = nibabel.Nifti1Header()
        header.set_data_shape((side,) * 3)
        header.set_data_offset(352)
        (tmp_path / name).write_bytes(header.binaryblock + bytes(1000))
    (tmp_path / "huge.nrrd").write_text(
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: raw\n\n0000"
    )
    header.set_data_shape((1024, 1024, 1024))
    with (tmp_path / "real.nii").open("wb") as sparse:
        sparse.write(header.binaryblock)
        sparse.truncate(352 + 4 * 1024**3)
    capped = 'ulimit -v 1500000; exec "$0" -m mrmotion check --jobs 1 huge.nii huge.nrrd within.nii real.nii'
    done = subprocess.run(["sh", "-c", capped, sys.executable], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    for expected in [
        "huge.nii: It is too large",
        "huge.nrrd: It is too large",
        "within.nii: The file is truncated",
        "real.nii: There is not enough memory",
    ]:
        assert expected in done.stderr


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(MRMotionError, match="No space"), atomic_write(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, mrmotion.cli; mrmotion.cli.build_parser(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "nibabel", "scipy"}
