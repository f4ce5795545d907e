"""From data sets to a prepared folder, and from there into a model."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

pytest.importorskip("ants")

import mrmotion
from mrmotion import load_scan, save_scan
from mrmotion.cli import main
from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.conform import Cube
from mrmotion.mamoc.model_file import load_model
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.scans.geometry import resample, same_grid
from mrmotion.scans.head import examine
from mrmotion.training.catalogue import Entry, read_entries, still_scans
from mrmotion.training.preparation.listing import list_scans
from mrmotion.training.preparation.prepare import Settings, prepare
from mrmotion.training.preparation.scan_steps import defaced, least_squares_factor
from mrmotion.training.preparation.split import split_people

pytestmark = pytest.mark.filterwarnings("ignore:Arrays of 2-dim:DeprecationWarning:quickshear")

TINY = """
network = { width = 16, stages = 0, bands = false, unet_widths = [16] }
finetune = { steps = 2, batch = 1, patch = [32, 8, 8], real = 1.0, learning_rate = 0.01, optimiser = "lion" }
"""


def posed(scan, degrees, scale=1.0):
    """The same head, nodded and resized about the middle of its grid."""
    change, centre = np.eye(4), (scan.affine @ [*np.divide(scan.shape, 2), 1])[:3]
    change[:3, :3] = scale * Rotation.from_euler("x", degrees, degrees=True).as_matrix()
    change[:3, 3] = centre - change[:3, :3] @ centre
    return scan.with_voxels(resample(scan, scan.shape, change @ scan.affine).voxels)


def likeness(first, second, where=...):
    return np.corrcoef(first[where].ravel(), second[where].ravel())[0, 1]


@pytest.fixture(scope="module")
def head(small_head):
    return examine(small_head)


@pytest.fixture(scope="module")
def bids(small_head, small_moved_head, tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "art"
    save_scan(posed(small_head, 10), root / "sub-1/anat/sub-1_acq-standard_T1w.nii")
    save_scan(small_moved_head, root / "sub-1/anat/sub-1_acq-headmotion1_T1w.nii")
    (root / "sub-1/anat/sub-1_acq-headmotion2_T1w.nii").write_text("not a scan")
    (root / "derivatives").mkdir()
    (root / "derivatives/scores.tsv").write_text(
        "bids_name\tscore\nsub-1_acq-standard_T1w\t2\nsub-1_acq-headmotion1_T1w\t3\n"
    )
    return root


def test_the_default_aligns_the_still_scan_and_resumes(bids, small_head, small_moved_head, tmp_path, capsys):
    command = ["prepare", str(bids), "-o", str(tmp_path)]
    assert main(command) == 0
    assert "sub-1_acq-headmotion2_T1w.nii" in capsys.readouterr().err
    (skipped,) = csv.DictReader((tmp_path / "skipped.tsv").read_text().splitlines(), delimiter="\t")
    assert "headmotion2" in skipped["scan"]

    ((moved, still),) = still_scans(read_entries(tmp_path / "train.tsv")).items()
    assert (moved.score, still.score, moved.person) == (3, 2, "art/sub-1")
    assert same_grid(load_scan(moved.path), small_moved_head)
    assert np.array_equal(load_scan(moved.path).voxels, small_moved_head.voxels)
    brain = moved.head().mask
    assert likeness(load_scan(still.path).voxels, small_head.voxels, brain) < 0.7
    assert likeness(load_scan(moved.aligned_still).voxels, small_head.voxels, brain) > 0.95

    moved.aligned_still.unlink()
    untouched = {path: path.stat().st_ino for path in tmp_path.rglob("*.nii.gz")}
    assert main(command) == 0
    assert moved.aligned_still.exists()
    assert untouched == {path: path.stat().st_ino for path in untouched}

    assert main([*command, "--seed", "1"]) == 1
    assert "was prepared with seed 0" in capsys.readouterr().err
    assert main(["prepare", str(bids), "-o", str(bids / "derivatives")]) == 1
    assert "already holds something" in capsys.readouterr().err


def test_the_papers_preset_reaches_the_model_and_correct(bids, small_head, small_moved_head, tmp_path):
    other = posed(small_head, -8, scale=1.08)
    save_scan(other.with_voxels(7 * other.voxels), tmp_path / "other/a.nii")
    entries, _ = list_scans([bids, tmp_path / "other"], lambda folder: sorted(folder.rglob("*.nii")))
    folder, steps = tmp_path / "prepared", Preprocessing(64, deface=True, warp=True)
    prepare(entries, folder, steps, Settings(seed=0, test_percent=0, template_people=1, template_rounds=1))

    first, *heads = (entry.head() for entry in read_entries(folder / "scans.tsv"))
    assert len(heads) == 2
    for each in heads:
        assert same_grid(each.scan, first.scan)
        assert likeness(each.scan.voxels, first.scan.voxels, first.mask) > 0.85
        assert each.white_matter == pytest.approx(first.white_matter, rel=0.05)

    (tmp_path / "tiny.toml").write_text(TINY)
    options = ["-o", str(tmp_path / "run"), "--recipe", str(tmp_path / "tiny.toml"), "--device", "cpu"]
    assert main(["train", "finetune", str(folder), *options]) == 0
    model = load_model(tmp_path / "run/finetune/last.safetensors")
    assert (model.preprocessing, model.inference.voxel_size) == (steps, 4)
    assert np.array_equal(model.preprocessing.template, load_scan(folder / "template.nii.gz").voxels)

    seen = []
    model.network.register_forward_pre_hook(lambda network, inputs: seen.append(inputs[0].shape))
    result = mrmotion.correct(small_moved_head, model=model, always=True)
    assert max(seen[0]) <= 64
    assert same_grid(result.corrected, small_moved_head)
    assert result.difference.voxels.any()


def test_a_head_is_turned_as_the_template_is_and_back(head):
    def framed(each, template):
        done = Preprocessing(128, warp=True, template=template)
        frame = done.frame(each, (0, 1, 0), Inference(untilt=False), multiple=128)
        return frame, frame.enter(each.scan.voxels * each.mask)

    template, tilted = head.scan.voxels * head.mask, examine(posed(head.scan, 14))
    (_, upright), (_, unturned), (frame, turned) = (
        framed(head, template),
        framed(tilted, None),
        framed(tilted, template),
    )
    assert likeness(turned, upright) > 0.97 > 0.93 > likeness(unturned, upright)
    assert likeness(frame.leave(turned), tilted.scan.voxels, tilted.mask) > 0.98


def test_conforming_keeps_voxels_of_the_right_size_and_their_place(head):
    cube = Cube(head, 128)
    conformed = cube.head().scan
    assert conformed.shape == (128, 128, 128)
    placed = resample(conformed, head.scan.shape, head.scan.affine, order=0)
    assert np.array_equal(placed.voxels[head.mask], head.scan.voxels[head.mask])
    assert np.array_equal(cube.leave(conformed.voxels)[head.mask], head.scan.voxels[head.mask])


def test_defacing_takes_the_lower_front_and_no_brain(head):
    lost = defaced(head).voxels != head.scan.voxels
    assert lost.any()
    assert not lost[head.mask].any()
    _, forward, upward = np.argwhere(lost).mean(axis=0) - np.argwhere(head.mask).mean(axis=0)
    assert forward > 15 and upward < -15


def test_least_squares_weighs_all_three_tissues():
    brain = np.repeat([1.0, 2.0, 3.0], [20, 40, 40])
    assert least_squares_factor(brain, np.array([10.0, 20.0, 44.0])) == pytest.approx(13)


@given(st.integers(1, 60), st.integers(0, 30), st.integers())
def test_the_split_is_70_to_30_and_nobody_changes_sides(count, added, seed):
    people = [f"{dataset}/{number}" for number in range(count + added) for dataset in "ab"]
    options = {"seed": seed, "test_percent": 30}
    first = split_people(people[: 2 * count], earlier={}, **options)
    assert first == split_people(reversed(people[: 2 * count]), earlier={}, **options)
    grown = split_people(people, earlier=first, **options)
    assert first.items() <= grown.items()
    tested = sum(side == "test" for person, side in grown.items() if person.startswith("a/"))
    assert abs(tested - 0.3 * (count + added)) <= 0.5 + 1e-9


def test_scans_pair_only_within_a_person_and_session(tmp_path):
    rows = [("a_ses-1_x", 1, "a"), ("a_ses-1_y", 3, "a"), ("a_ses-2_y", 3, "a"), ("b_ses-1_y", 2, "b")]
    entries = [Entry(name, tmp_path, score, person) for name, score, person in rows]
    assert still_scans(entries) == {entries[1]: entries[0]}
