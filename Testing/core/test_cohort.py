"""Many scans: finding, naming, resuming, and surviving failures."""

import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dicom_series import write_series
from mrmotion import load_scan, save_scan
from mrmotion.cli import main
from mrmotion.cohort import process as processing
from mrmotion.cohort.run import default_jobs, run_tasks
from mrmotion.cohort.sites import find_sites
from mrmotion.cohort.sources import find_sources
from mrmotion.cohort.task import Settings, Task

ONE, TWO = (f"bids/sub-{each}/anat/sub-{each}_T1w.nii" for each in ("01", "02"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bids(here, small_head, small_moved_head):
    save_scan(small_head, ONE)
    save_scan(small_moved_head, TWO)
    Path("bids/dataset_description.json").write_text('{"Name": "study"}')
    Path("bids/participants.tsv").write_bytes(
        b"\xef\xbb\xbfparticipant_id\tSite\r\nsub-01\t=Leeds\r\nsub-02\tn/a\r\n"
    )
    Path(TWO).with_suffix(".json").write_text('{"InstitutionName": "York"}')


@pytest.fixture
def judged(monkeypatch):
    """Run in this process, and count the scans that are really read."""
    names = []
    monkeypatch.setattr("mrmotion.cohort.study.run_tasks", lambda tasks, **_: map(processing.process, tasks))
    monkeypatch.setattr(processing, "load_compact", lambda path: names.append(path.name) or load_scan(path))
    return names


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("x")


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_only_the_raw_t1w_of_a_bids_data_set_are_found():
    wanted = ["b/sub-1/ses-a/anat/sub-1_ses-a_run-2_T1w.nii.gz", "b/sub-2/anat/sub-2_UNIT1.nii"]
    touch(*wanted, "b/sub-1/func/sub-1_task-x_bold.nii", "b/sub-2/anat/sub-2_T2w.nii", "b/README")
    touch("b/derivatives/x/sub-1/anat/sub-1_T1w.nii", "b/sub-2/anat/._sub-2_T1w.nii", "b/.git/a.nii")
    Path("b/sub-2/loop").symlink_to("..")
    assert [source.path for source in find_sources(["b", wanted[0]])] == wanted
    assert find_sources([wanted[1]])[0].name == Path("sub-2/anat/sub-2_UNIT1")


def test_no_two_inputs_share_an_output():
    touch(
        "a/t1.nii",
        "a/t1.nii.gz",
        "a/T1.nrrd",
        "b/t1.nii",
        "sub-1_T1w.nii",
        "sub-1_UNIT1.nii",
        "sub-1_T1w.mgz",
    )
    tasks = [
        Task(source, Path(source.path), Settings("check"), Path("out")) for source in find_sources(["."])
    ]
    outputs = {str(path).casefold() for task in tasks for path in (task.record, task.corrected, task.sidecar)}
    assert len(outputs) == 3 * 7


def test_folders_are_sites_only_when_they_hold_many_scans():
    touch(*(f"study/{site}/{number}/t1.nii" for site in "AB" for number in range(5)))
    assert find_sites(find_sources(["study"])) == [*"AAAAA", *"BBBBB"]
    assert find_sites(find_sources(["study/A"])) == [""] * 5


def test_a_study_with_one_bad_file(bids, capsys):
    touch("bids/sub-03/anat/sub-03_T1w.nii")
    assert main(["check", "bids", "-o", "bids/derivatives/mrmotion", "--maps", "--json", "--jobs", "2"]) == 1
    printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row.get("verdict") for row in printed] == ["good", "poor", None]

    out = Path("bids/derivatives/mrmotion")
    rows = table(out / "check.tsv")
    assert [(row["path"], row["site"]) for row in rows[:2]] == [(ONE, "'=Leeds"), (TWO, "York")]
    assert rows[2]["error"].startswith("bids/sub-03/anat/sub-03_T1w.nii: The file is truncated")
    assert json.loads((out / "dataset_description.json").read_text())["DatasetType"] == "derivative"
    assert (out / "check.html").read_text().count('id="picture-') == 2
    assert load_scan(out / "sub-02/anat/sub-02_desc-checkT1w_motion.nii.gz").voxels.max() > 0
    assert not (out / "sub-03").exists()


def test_only_what_has_changed_is_done_again(bids, judged, small_head):
    def run(*more):
        judged.clear()
        assert main(["check", "bids", "-o", "out", *more]) == 0
        return len(judged)

    assert run() == 2
    first = Path("out/check.tsv").read_text()
    assert run() == 0
    assert Path("out/check.tsv").read_text() == first

    stamp = Path(TWO).stat()
    save_scan(small_head, TWO)
    os.utime(TWO, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert run() == 1
    assert table("out/check.tsv")[1]["verdict"] == "good"

    shipped = (Path(processing.__file__).parents[1] / "models" / "dhogm.json").read_text()
    Path("model.json").write_text(shipped)
    assert [run("--model", "model.json"), run("--model", "model.json")] == [2, 0]
    Path("model.json").write_text(shipped + "\n")
    assert run("--model", "model.json") == 2


def test_correct_only_poor_and_overwrites_nothing_unasked(bids, judged, capsys):
    call = ["correct", "bids", "-o", "out", "--only-poor", "--passes", "1"]
    touch(output := Path("out/sub-02/anat/sub-02_desc-mamoc_T1w.nii.gz"))
    assert main(call) == 1
    assert "already exists" in capsys.readouterr().err
    assert output.read_text() == "x"

    output.unlink()
    assert main(call) == 0
    assert f"Wrote {output}" in capsys.readouterr().out
    assert [row["output"] for row in table("out/correct.tsv")] == ["n/a", str(output.relative_to("out"))]
    assert list(Path("out").rglob("*.nii.gz")) == [output]
    sidecar = json.loads(output.with_name("sub-02_desc-mamoc_T1w.json").read_text())
    assert sidecar["Sources"] == ["bids:raw:sub-02/anat/sub-02_T1w.nii"]

    output.write_text("my own edit")
    assert main([*call, "--keep", "0.8"]) == 1
    assert "has been edited" in capsys.readouterr().err
    assert output.read_text() == "my own edit"


def test_another_study_cannot_take_over_the_folder(judged, small_head, small_moved_head, capsys):
    save_scan(small_head, "a/t1.nii")
    save_scan(small_moved_head, "b/t1.nii")
    assert [main(["check", each, "-o", "out"]) for each in "ab"] == [0, 1]
    assert "belongs to another scan" in capsys.readouterr().err
    assert main(["check", "b", "-o", "out", "--overwrite"]) == 0


def test_results_never_go_among_the_inputs(bids, capsys):
    assert main(["check", "bids", "-o", "bids", "--overwrite"]) == 1
    assert "holds input scans" in capsys.readouterr().err
    assert Path("bids/dataset_description.json").read_text() == '{"Name": "study"}'


def test_a_study_of_dicom_can_give_dicom(judged, small_head):
    Path("study").mkdir()
    write_series(small_head, Path("study/patient"))
    assert [main(["correct", "study", "-o", "out", "--dicom"]) for _ in range(2)] == [0, 0]
    assert judged == ["patient"]
    assert load_scan("out/patient_desc-mamoc_dicom").shape == small_head.shape


class Fatal:
    """Ends the worker that receives it, as a crash in a library would."""

    def __reduce__(self):
        return os._exit, (9,)


def test_a_scan_that_kills_its_worker_costs_one_row(bids):
    first, second = (Task(source, Path(source.path), Settings("check")) for source in find_sources(["bids"]))
    rows = list(run_tasks([replace(first, provenance=Fatal()), second], jobs=1))
    assert "worker died (status 9)" in rows[0]["error"]
    assert rows[1]["verdict"] == "poor"


def test_a_killed_run_resumes(bids, judged, small_head):
    for number in range(3, 6):
        save_scan(small_head, f"bids/sub-0{number}/anat/sub-0{number}_T1w.nii")
    call = ["check", "bids", "-o", "out", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "mrmotion", *call], stdout=-1, stderr=-1) as command:
        command.stdout.readline()
        command.kill()
        command.communicate(timeout=120)  # its worker holds the pipe too, so this waits for both
    assert main(call) == 0
    assert 0 < len(judged) < 5
    assert len(table("out/check.tsv")) == 5
    assert not list(Path("out").rglob(".mrmotion-partial*"))


@pytest.mark.parametrize(
    "limit", [{"SLURM_MEM_PER_NODE": "7000"}, {"SLURM_MEM_PER_CPU": "875", "SLURM_CPUS_ON_NODE": "8"}]
)
def test_default_jobs_keep_within_a_slurm_jobs_memory(limit, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "sysconf", lambda _: 2**20, raising=False)
    for name, value in limit.items():
        monkeypatch.setenv(name, value)
    assert default_jobs(Settings("correct", device="cpu")) == 2


def test_a_tls_scheduler_with_no_certificate_is_named(small_head, capsys):
    pytest.importorskip("distributed")
    save_scan(small_head, "study/one.nii")
    assert main(["check", "study", "-o", "out", "--scheduler", "tls://127.0.0.1:0"]) != 0
    assert "certificate" in capsys.readouterr().err


def test_dask_loses_and_doubles_no_scan_when_a_worker_is_killed(small_head):
    distributed = pytest.importorskip("distributed")
    names = [f"study/{number}.nii" for number in range(6)]
    for name in names:
        save_scan(small_head, name)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        call = ["check", "study", "-o", "out", "--json", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen([sys.executable, "-m", "mrmotion", *call], stdout=-1) as command:
            lines = [command.stdout.readline()]
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            lines += command.stdout.readlines()
    assert command.returncode == 0
    assert [json.loads(line)["path"] for line in lines] == names
    assert [(row["path"], row["verdict"]) for row in table("out/check.tsv")] == [
        (name, "good") for name in names
    ]
