"""The comparison of ways to correct."""

import csv
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("ants")

from mrmotion import MRMotionError, Scan, save_scan
from mrmotion.cli import main
from mrmotion.evaluation.correction import experiment, methods, tissues
from mrmotion.evaluation.correction.files import LABEL_ENDINGS, ToolFolder
from mrmotion.evaluation.correction.report import Result, p_values
from mrmotion.mamoc.config import Inference, NetworkConfig
from mrmotion.mamoc.model_file import Model, save_model
from mrmotion.mamoc.network import Mamoc


def rows(path, delimiter=","):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines(), delimiter=delimiter))


def labelled(scan):
    return scan.with_voxels(np.digitize(scan.voxels, np.percentile(scan.voxels, [70, 80, 90])).astype("u1"))


def test_every_kind_of_row_is_measured_and_remembered(
    small_head, small_moved_head, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    elsewhere = Scan(small_head.voxels, small_head.affine + np.outer([6, -4, 2, 0], [0, 0, 0, 1]))
    for name, scan in {
        "still": elsewhere,
        "moved": small_moved_head,
        "oracle/moved_desc-fixed": small_head.with_voxels(3 * small_head.voxels),
        "labels/still_dseg": labelled(elsewhere),
        "labels/moved_dseg": labelled(small_moved_head),
        "oracle-labels/moved/mri/aparc+aseg": labelled(small_head),
    }.items():
        save_scan(scan, f"{name}.nii")
    Path("scans.csv").write_text("path,rating,person\nstill.nii,1,=a\nmoved.nii,2,=a\n")
    network = Mamoc(NetworkConfig(width=16, stages=0, bands=False, unet_widths=(16,)))
    save_model(Model(network, Inference()), "untrained.safetensors")
    Path("mcflirt").write_text('#!/bin/sh\ncp "$2" "$4.nii"\n')  # stands in for FSL's
    Path("mcflirt").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    command = "evaluate correction scans.csv -o out --model Ours=untrained.safetensors --outputs oracle"
    command += " --labels labels --labels oracle=oracle-labels --baselines blur nlmeans"
    assert main(command.split()) == 0
    found = {row["method"]: row for row in rows("out/cases.csv")}
    assert abs(float(found["Ours"]["psnr_change"])) < 0.01
    assert all(float(found[name]["psnr_change"]) > 0 for name in ("Best blur", "Non-local means"))
    assert float(found["oracle"]["psnr_change"]) > 8
    assert float(found["oracle"]["dice_labels"]) > 0.999
    for measure in ("ssim", "cnr", "dice_atropos", "dice_labels"):
        assert float(found["oracle"][measure]) > float(found["Uncorrected"][measure]) + 0.02
    assert found["Ours"]["person"] == "'=a"
    assert Path("out/differences/moved.png").exists() and Path("out/dice.png").exists()

    first = capsys.readouterr().out
    with monkeypatch.context() as patch:
        for name in ("fidelity", "segment"):
            patch.delattr(experiment, name)
        assert main(command.split()) == 0
    assert capsys.readouterr().out == first

    save_scan(small_moved_head, "oracle/moved_desc-fixed.nii")
    assert main([*command.split(), "mcflirt", "--no-atropos"]) == 0
    gains = {row["method"]: row["psnr_change"] for row in rows("out/cases.csv")}
    assert float(gains["oracle"]) == float(gains["MCFLIRT"]) == 0


def test_ants_lines_up_the_slices_of_a_volume(small_head):
    plane = small_head.voxels[:, :, small_head.shape[2] // 2]
    stack = Scan(np.stack([plane, np.roll(plane, 2, axis=0), plane], axis=2), np.eye(4))
    result = methods.BASELINES["ants"].voxels(SimpleNamespace(scan=stack))
    assert np.ptp(result, axis=2).mean() < np.ptp(stack.voxels, axis=2).mean() / 3


def test_snr_and_cnr_are_mriqcs():
    """The expected values came from summary_stats, snr and cnr in MRIQC 24.0.2's qc.anatomical."""
    values = 1200 * np.linspace(0, 1, 600) ** 0.6
    shares = np.exp(-(((values - np.array([[300], [700], [1000]])) / 150) ** 2))
    found = tissues.snr_and_cnr(values, shares / shares.sum(axis=0), np.arange(90.0))
    assert found == pytest.approx((5.908730, 2.117613), rel=1e-5)


def test_mriqcs_table_follows_from_its_own_statistics(shared_data):
    for row in rows(shared_data / "mr-art/derivatives/mriqc/group_T1w.tsv", "\t"):
        medians, spreads, counts = (
            [float(row[f"summary_{tissue}_{key}"]) for tissue in ("csf", "gm", "wm")]
            for key in ("median", "stdv", "n")
        )
        assert tissues.snr_of(medians, spreads, counts) == pytest.approx(float(row["snr_total"]))
        assert tissues.cnr_of(medians, spreads, float(row["summary_bg_stdv"])) == pytest.approx(
            float(row["cnr"])
        )


def test_significance_counts_people_and_comparisons():
    results = [
        Result(f"{person}{scan}", str(person), method, {"psnr": 30 + rise * (1 + person)})
        for person in range(8)
        for scan in "ab"
        for method, rise in {"ours": 0.2, "worse": 0.1, "same": 0.2}.items()
    ]
    assert p_values(results, "psnr", "ours") == pytest.approx({"worse": 2 * 2 / 2**8, "same": 1})


def test_a_tools_file_is_found_and_never_guessed(tmp_path):
    wanted = tmp_path / "sub-1_T1w/mri/aparc.DKTatlas+aseg.deep.mgz"
    wanted.parent.mkdir(parents=True)
    for path in (wanted, wanted.with_name("orig.mgz"), *(tmp_path / f"sub-12_{n}.nii" for n in "ab")):
        path.touch()
    folder = ToolFolder(tmp_path, LABEL_ENDINGS)
    assert folder.file_for("sub-1_T1w") == wanted
    for name, cause in [("sub-12_T1w", "Keep one"), ("sub-2_T1w", "has no file")]:
        with pytest.raises(MRMotionError, match=cause):
            folder.file_for(name)
