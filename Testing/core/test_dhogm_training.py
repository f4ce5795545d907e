"""Fitting the check to a site, its model file, and the detection experiments."""

import argparse
import csv
import json
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import ndimage

from mrmotion import MRMotionError, check, samples, save_scan
from mrmotion.cli import evaluate_detection, train_dhogm
from mrmotion.dhogm.error_filter import cell_means, read_strips, run_filters
from mrmotion.dhogm.model import SHIPPED, load_model, save_model
from mrmotion.evaluation.detection import mriqc_rows, person_folds, site_folds
from mrmotion.evaluation.detection_baselines import baseline_scores
from mrmotion.measures.ripple import find_ripple
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.dhogm import adapt_model, measure
from mrmotion.training.dhogm_cases import Case, Truth, read_cases
from mrmotion.training.dhogm_filter import Filters, fit_filters
from mrmotion.training.dhogm_lessons import lessons
from mrmotion.training.dhogm_motion import measure_damage
from mrmotion.training.ratings import read_ratings


def run(command, *arguments):
    subparsers = argparse.ArgumentParser().add_subparsers()
    command.add_parser(subparsers)
    (parser,) = subparsers.choices.values()
    args = parser.parse_args(list(map(str, arguments)))
    return args.run(args)


@pytest.fixture(scope="module")
def head(small_head):
    return examine(small_head)


@pytest.fixture(scope="module")
def ruined(head):
    return simulate(head.scan, severity="severe", pattern="mixed", seed=1, noise=0)


@pytest.fixture(scope="module")
def site(tmp_path_factory, head, ruined):
    """Two sites with a person each, a file that is no scan, and one that is missing."""
    folder = tmp_path_factory.mktemp("site")
    lines = ["path;rating;person;site", "broken.nii;1;c;A", "missing.nii;2;c;A"]
    for person, place, flip in (("=secret", "A", 1), ("b", "B", -1)):
        for scan, score in ((head.scan, 1), (ruined, 3)):
            save_scan(scan.with_voxels(scan.voxels[::flip]), folder / f"{person}{score}.nii")
            lines.append(f"{person}{score}.nii;{score};{person};{place}")
    (folder / "broken.nii").write_text("no scan")
    (folder / "ratings.csv").write_text("\n".join(lines))
    return folder


def test_a_site_model_is_written_and_used(site, tmp_path, capsys):
    assert run(train_dhogm, site / "ratings.csv", "-o", tmp_path / "ours.json") == 0
    messages = capsys.readouterr().err
    assert "broken.nii" in messages
    assert "missing.nii" in messages
    assert "secret" not in (tmp_path / "ours.json").read_text()
    good, poor = (check(site / f"b{score}.nii", model=tmp_path / "ours.json") for score in (1, 3))
    assert (good.model, good.verdict, poor.verdict) == ("ours", "good", "poor")
    assert (good.dhogm.verdict_3d, poor.dhogm.verdict_3d) == ("good", "poor")


def test_a_model_can_be_fitted_from_scratch(site, tmp_path):
    (tmp_path / "one.csv").write_text("path,rating\nb1.nii,1\nb3.nii,3\n")
    options = ["--root", site, "--simulate", 2, "--from-scratch", "--steps", 20]
    assert run(train_dhogm, tmp_path / "one.csv", "-o", tmp_path / "new.json", *options) == 0
    model = load_model(tmp_path / "new.json")
    assert model.recipe["simulated"] >= 2
    assert check(site / "b3.nii", model=model).p_motion > check(site / "b1.nii", model=model).p_motion


def test_a_strict_site_moves_the_verdict(head):
    """Its raters call poor what the shipped model passes."""
    base = load_model()
    sample = measure(Case(Truth("a", "a", "", 2), head), base.filters, base.reader)
    cleaner = replace(
        sample,
        truth=replace(sample.truth, score=1),
        evidence=sample.evidence - np.eye(len(sample.evidence))[0] / 2,
    )
    assert base.judge.decide(sample.evidence)[2] == "none"
    adapted = adapt_model(base, [sample, cleaner] * 20, name="strict")
    assert adapted.judge.decide(sample.evidence)[2] != "none"
    assert adapted.judge.decide(cleaner.evidence)[2] == "none"
    with pytest.raises(MRMotionError, match="both good and poor"):
        adapt_model(base, [sample], name="one-sided")


def test_simulating_can_stop_after_the_first_good_scans(site):
    cases = read_cases(site / "ratings.csv", None, 1, first=1, report=lambda message: None)
    truths = [case.truth for case in cases]
    assert {truth.person for truth in truths if truth.kind != "rated"} == {"=secret"}
    assert sum(truth.kind == "rated" for truth in truths) == 4


@pytest.fixture(scope="module")
def some_lessons(head):
    torch.set_num_threads(1)
    return list(islice(lessons([Anatomy(head)], np.random.default_rng(0)), 150))


def test_a_lessons_error_is_what_sets_its_two_strips_apart(some_lessons):
    matches = []
    for lesson in some_lessons:
        still, moved = lesson.inputs[:, lesson.inside, 4]
        assert not lesson.inputs[:, ~lesson.inside].any()
        matches.append(np.corrcoef(moved - still, lesson.error[lesson.inside])[0, 1])
    assert np.median(matches) > 0.8


def test_the_filters_learn(head, ruined, some_lessons):
    filters = fit_filters(cycle(some_lessons), 150)
    low, high = (read_strips(filters, find_ripple(each), 1) for each in (head, replace(head, scan=ruined)))
    assert high.mean_odds > low.mean_odds + 0.5


def test_numpy_runs_the_filters_as_torch_does(some_lessons):
    torch.manual_seed(0)
    filters, lesson = Filters(), some_lessons[0]
    shares = cell_means(lesson.inside)
    batch = torch.from_numpy(lesson.inputs), torch.from_numpy(np.array([shares, shares]))
    filters(*batch)  # So that the norms have statistics to fold in.
    answers = run_filters(filters.export(), lesson.inputs[1], shares)
    np.testing.assert_allclose(answers, filters(*batch)[1].detach().permute(1, 2, 0), atol=0.01)
    assert answers.std() > 0.1


def test_damage_ignores_a_shift_and_measures_noise(head):
    shifted = ndimage.shift(head.scan.voxels, (0.4, -0.7, 0.3)) * 1.1
    peak = np.percentile(head.scan.voxels[head.mask], 99)
    noisy = shifted + 0.02 * peak * np.random.default_rng(0).normal(size=shifted.shape)
    assert measure_damage(head, head.scan.with_voxels(shifted)).psnr > 50
    assert measure_damage(head, head.scan.with_voxels(noisy)).psnr == pytest.approx(34, abs=0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "something else"),
        ({"version": 4}, "another version"),
        ({"threshold_3d": float("nan")}, "not a number"),
        ({"motion_network": [{"weight": [[1]], "bias": [0]}]}, "do not fit"),
        ({"error_filters": None}, "damaged"),
        ({"plane_reader": []}, "wrong number of layers"),
    ],
)
def test_a_wrong_model_file_is_refused(tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(SHIPPED.read_text()) | change))
    with pytest.raises(MRMotionError, match=message):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("version", "then"), [(1, (0.9604, 29.1284, 0.6137, 0.5841)), (2, (0.8398, 29.0698, 0.6137, 0.5142))]
)
def test_an_older_model_file_gives_the_answers_that_it_gave_then(tmp_path, version, then):
    """Each file, with narrow random networks, and its numbers come from the release that wrote it."""
    older = Path(__file__).parents[1] / "released" / f"dhogm-{version}.json"
    save_model(load_model(older), tmp_path / "again.json")
    for path in (older, tmp_path / "again.json"):
        result = check(samples.MOVED, model=path)
        answers = result.p_motion, result.expected_psnr, result.dhogm.p_poor_2d, result.regions[0].score
        assert answers == pytest.approx(then, abs=1e-3)


def test_evaluation_writes_every_experiment(site, tmp_path):
    assert run(evaluate_detection, site / "ratings.csv", "-o", tmp_path, "--noise-sweep", 1) == 0
    rows = {
        (r["setting"], r["method"]): r
        for r in csv.DictReader((tmp_path / "detection.csv").read_text().splitlines())
    }
    for setting in ("no refit", "seen site", "unseen site"):
        assert rows[setting, "MRMotion verdict"]["cases"] == "4"
        assert float(rows[setting, "MRMotion verdict"]["accuracy"]) == 1
        assert float(rows[setting, "DHoGM 3D"]["auc"]) == 1
    assert ("unseen site", "CJV") in rows
    assert "\n'=secret1.nii," in (tmp_path / "cases.csv").read_text()
    scores = [
        float(row["score_3d"]) for row in csv.DictReader((tmp_path / "noise.csv").read_text().splitlines())
    ]
    assert scores[-1] > scores[0]
    assert (tmp_path / "noise.png").stat().st_size


def test_no_person_is_on_both_sides_of_a_split():
    people, poor = np.repeat(np.arange(10), 4), np.tile([False, True], 20)
    sites = np.where(np.arange(40) < 18, "A", "B")
    for splits, count in ((person_folds(poor, people, 5), 5), (site_folds(poor, people, sites), 2)):
        assert len(splits) == count
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(40))
        assert not any(set(people[train]) & set(people[test]) for train, test in splits)


def test_baselines_rise_with_damage(head, ruined):
    blurred = head.scan.with_voxels(ndimage.gaussian_filter(head.scan.voxels, 1))
    before, soft, moved = (baseline_scores(replace(head, scan=scan)) for scan in (head.scan, blurred, ruined))
    assert soft["AES"] > before["AES"]
    assert soft["Tenengrad"] > before["Tenengrad"]
    assert moved["CJV"] > before["CJV"]


def test_mriqc_background_deviation_on_all_of_mr_art(shared_data):
    folder = shared_data / "mr-art/derivatives"
    (row,) = mriqc_rows(
        read_ratings(folder / "scores.tsv"), folder / "mriqc/group_T1w.tsv", ["summary_bg_stdv"], 5
    )
    assert (row.cases, round(row.auc, 3)) == (436, 0.952)
