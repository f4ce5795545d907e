"""``mrmotion check`` and ``mrmotion correct`` on one scan."""

import json
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pydicom
import pytest

import mrmotion
from dicom_series import write_series
from mrmotion import load_scan, save_scan
from mrmotion.cli import main
from mrmotion.scans.geometry import same_grid
from mrmotion.scans.itk import to_itk


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, small_head):
    monkeypatch.chdir(tmp_path)
    save_scan(small_head, "head.nii")


def run(capsys, *arguments):
    status = main([*arguments, "--json"])
    return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_check_prints_the_documented_keys_and_writes_the_map(capsys, small_head):
    status, [row] = run(capsys, "check", "./head.nii", "--map", "map.nii.gz")
    assert (status, row["path"]) == (0, "./head.nii")
    assert {"verdict", "p_motion", "grade"} <= row.keys()
    assert {"score_3d", "verdict_2d", "verdict_3d", "verdict", "confidence"} <= row["dhogm"].keys()
    assert len(row["dhogm"]["cuboids"]) == 27
    assert same_grid(load_scan("map.nii.gz"), small_head)
    assert np.isfinite(nibabel.load("map.nii.gz").get_fdata()).all()


def test_every_format_and_the_api_agree(capsys, small_head, tmp_path):
    write_series(small_head, tmp_path / "dicom")
    save_scan(small_head, "Tête 1.NRRD")
    expected = mrmotion.check(nibabel.load("head.nii"))
    found = [run(capsys, "check", path)[1][0] for path in ("dicom", "Tête 1.NRRD")]
    for row in [*found, mrmotion.check(to_itk(small_head)).to_dict()]:
        assert row["verdict"] == expected.verdict
        assert row["p_motion"] == pytest.approx(expected.p_motion, abs=1e-3)


def test_a_check_of_nifti_loads_no_other_reader_and_leaves_dicom_readable(small_head, tmp_path):
    write_series(small_head, tmp_path / "dicom")
    script = (
        "import sys; from mrmotion.cli import main; assert main(['check', 'head.nii']) == 0;"
        "assert not {'pydicom', 'SimpleITK', 'torch'} & set(sys.modules); sys.exit(main(['check', 'dicom']))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_check_limits_numpys_threads_before_it_is_loaded(monkeypatch):
    pytest.importorskip("threadpoolctl")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    script = (
        "from mrmotion.cli import main; main(['check', 'head.nii']); import threadpoolctl as t;"
        "assert all(pool['num_threads'] == 1 for pool in t.threadpool_info() if 'openblas' in pool['prefix'])"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_error_takes_the_place_of_the_results(capsys):
    assert run(capsys, "check", "gone.nii") == (
        1,
        [{"path": "gone.nii", "error": "gone.nii: The file does not exist. Check the path."}],
    )


def test_a_name_cannot_act_on_the_terminal(capsys):
    assert main(["check", "\x1b[2Jgone.nii"]) == 1
    assert "mrmotion: \\x1b[2Jgone.nii" in capsys.readouterr().err


@pytest.mark.parametrize(
    "call",
    [
        "check",
        "check head.nii b.nii --map map.nii",
        "check head.nii --maps",
        "check head.nii --jobs 0",
        "correct head.nii",
        "correct head.nii b.nii -o one.nii",
        "correct head.nii -o folder --difference d.nii",
        "correct head.nii -o out.nii --keep 1.5",
    ],
)
def test_a_wrong_call_has_status_2(call):
    with pytest.raises(SystemExit) as caught:
        main(call.split())
    assert caught.value.code == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("correct head.nii -o head.nii --overwrite", "is an input"),
        ("correct head.nii -o link.nii --overwrite", "is an input"),
        ("correct head.nii -o new.nii --difference head.nii", "is an input"),
        ("check head.nii --map head.nii --overwrite", "is an input"),
        ("correct head.nii -o old.nii", "already exists"),
        ("correct head.nii -o new.nii --difference ./new.nii", "same name"),
        ("correct head.nii -o new.png", "end its name with"),
        ("correct head.nii -o old.nii/new.nii", "Cannot write"),
        ("correct gone.nii -o new.nii", "does not exist"),
        ("correct head.nii -o new.nii --mask gone.nii", "Cannot use the mask"),
    ],
)
def test_a_refusal_changes_nothing(capsys, tmp_path, call, cause):
    (tmp_path / "link.nii").symlink_to("head.nii")
    shutil.copy("head.nii", "old.nii")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, [row] = run(capsys, *call.split())
    assert status == 1
    assert cause in row["error"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_correct_writes_its_three_files(capsys, small_moved_head):
    save_scan(small_moved_head, "moved.nii")
    call = "correct moved.nii -o out/a.nii.gz --difference d.nrrd --uncertainty u.mgz --passes 1"
    status, [row] = run(capsys, *call.split())
    assert (status, row["verdict"]) == (0, "poor")
    corrected, difference, uncertainty = map(load_scan, ["out/a.nii.gz", "d.nrrd", "u.mgz"])
    assert all(same_grid(each, small_moved_head) for each in (corrected, difference, uncertainty))
    assert difference.voxels.any()
    np.testing.assert_allclose(corrected.voxels - small_moved_head.voxels, difference.voxels, atol=1e-3)
    assert nibabel.load("out/a.nii.gz").header["descrip"].item().startswith(b"DERIVED")


def test_dicom_in_gives_dicom_out(capsys, small_head, tmp_path):
    write_series(small_head, tmp_path / "dicom")
    assert run(capsys, "correct", "dicom", "-o", "derived")[0] == 0
    assert same_grid(load_scan("derived"), small_head)
    assert pydicom.dcmread(next((tmp_path / "derived").iterdir())).ImageType[0] == "DERIVED"
    assert "already holds" in run(capsys, "correct", "dicom", "-o", "dicom", "--overwrite")[1][0]["error"]


def test_without_ants_prepare_names_the_pythons_that_have_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "ants", None)
    for name in ("prepare", "warping"):
        monkeypatch.delitem(sys.modules, f"mrmotion.training.preparation.{name}", raising=False)
    assert main(["prepare", str(tmp_path), "-o", str(tmp_path / "prepared")]) == 1
    assert "3.12 and 3.13" in capsys.readouterr().err
