"""The DHoGM paper's experiments: each detector against the ratings, on people that it was not fitted to."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import metrics
from sklearn.model_selection import StratifiedGroupKFold

from mrmotion.dhogm.model import Model
from mrmotion.errors import MRMotionError
from mrmotion.evaluation.detection_baselines import baseline_scores
from mrmotion.training.dhogm import Sample, adapt_model, measure, youden_threshold
from mrmotion.training.dhogm_cases import Case
from mrmotion.training.ratings import Rating
from mrmotion.training.tables import column_name, number, read_table

OURS = "MRMotion verdict"
Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Trial:
    """One case, measured. ``seconds`` is the CPU time of both detectors, after reading and masking."""

    sample: Sample
    baselines: dict[str, float]
    seconds: float


@dataclass(frozen=True)
class Row:
    """A method's figures, pooled over the cases that it was tested on. "Poor" is the positive class."""

    setting: str
    method: str
    cases: int
    accuracy: float
    balanced_accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    brier: float | None


def run_trial(case: Case, model: Model) -> Trial:
    start = time.process_time()
    sample = measure(case, model.filters, model.reader)
    seconds = time.process_time() - start
    return Trial(sample, baseline_scores(case.head), seconds)


def predict(model: Model, sample: Sample) -> dict[str, tuple[float, bool]]:
    """Each detector's score, and whether it says poor."""
    published = model.published.decide(sample.features)
    p_motion, _, grade = model.judge.decide(sample.evidence)
    return {
        "DHoGM 2D": (published.p_poor_2d, published.verdict_2d == "poor"),
        "DHoGM 3D": (published.p_poor_3d, published.verdict_3d == "poor"),
        "DHoGM fused": ((published.p_poor_2d + published.p_poor_3d) / 2, published.verdict == "poor"),
        OURS: (p_motion, grade != "none"),
    }


def compare(trials: Sequence[Trial], model: Model, folds: int) -> list[Row]:
    """Rows for the model as it is, refitted on seen sites, and refitted with each site unseen."""
    trials = [trial for trial in trials if trial.sample.truth.score]
    if not trials:
        raise MRMotionError(
            "No scan could be judged, so there is nothing to evaluate. See the reasons above."
        )
    samples = [trial.sample for trial in trials]
    poor = np.array([sample.truth.score > 1 for sample in samples])
    people, sites = (np.array([getattr(s.truth, key) for s in samples]) for key in ("person", "site"))

    unfitted = [predict(model, sample) for sample in samples]
    rows = [_row("no refit", name, poor, [each[name] for each in unfitted], True) for name in unfitted[0]]
    settings = {
        "seen site": person_folds(poor, people, folds),
        "unseen site": site_folds(poor, people, sites),
    }
    for setting, splits in settings.items():
        if not splits:
            continue
        answers = defaultdict(list)
        for train, test in splits:
            fitted = adapt_model(model, [samples[i] for i in train], name=setting)
            for i in test:
                for name, answer in predict(fitted, samples[i]).items():
                    answers[name].append(answer)
        tested = poor[np.concatenate([test for _, test in splits])]
        rows += [_row(setting, name, tested, each, True) for name, each in answers.items()]
        for name in trials[0].baselines:
            rows.append(
                _threshold_row(setting, name, np.array([t.baselines[name] for t in trials]), poor, splits)
            )
    return rows


def person_folds(poor: np.ndarray, people: np.ndarray, folds: int) -> list[Split]:
    """Stratified folds that keep each person's cases together; fewer when there are too few people."""
    folds = min(folds, len(set(people)), int(poor.sum()), int((~poor).sum()))
    if folds < 2:
        return []
    return _usable(poor, StratifiedGroupKFold(folds, shuffle=True, random_state=0).split(poor, poor, people))


def site_folds(poor: np.ndarray, people: np.ndarray, sites: np.ndarray) -> list[Split]:
    """Leave out each site, and with it whoever was scanned there and elsewhere too."""
    tests = [sites == site for site in np.unique(sites)]
    return _usable(poor, ((np.flatnonzero(~np.isin(people, people[t])), np.flatnonzero(t)) for t in tests))


def mriqc_rows(ratings: Sequence[Rating], table: Path, columns: Sequence[str], folds: int) -> list[Row]:
    """A row for each of MRIQC's metrics, over every rated scan in its table, on disk or not."""
    lines = read_table(table, lambda header: "bids_name" in header, "the column bids_name")
    by_name = {row["bids_name"]: row for row in lines.values()}
    rows = []
    for column in columns:
        pairs = [(r, number(by_name.get(r.name, {}).get(column_name(column), ""))) for r in ratings]
        known = [(rating, value) for rating, value in pairs if value is not None and np.isfinite(value)]
        poor = np.array([rating.poor for rating, _ in known], bool)
        splits = person_folds(poor, np.array([rating.person for rating, _ in known]), folds)
        if not splits:
            raise MRMotionError(
                f"{table} gives {column} for {len(known)} of the rated scans, and it takes two good and two "
                "poor ones. Check the column's name, and that bids_name matches the scans' names."
            )
        rows.append(
            _threshold_row("seen site", f"MRIQC {column}", np.array([v for _, v in known]), poor, splits)
        )
    return rows


def _usable(poor: np.ndarray, splits: Iterable[Split]) -> list[Split]:
    return [(train, test) for train, test in splits if test.size and len(set(poor[train])) == 2]


def _threshold_row(setting: str, name: str, values: np.ndarray, poor: np.ndarray, splits: list[Split]) -> Row:
    """A single metric, with its sign and its Youden threshold taken from each fold's training cases."""
    answers = []
    for train, test in splits:
        signed = values if metrics.roc_auc_score(poor[train], values[train]) >= 0.5 else -values
        threshold = youden_threshold(signed[train], poor[train])
        answers += [(value, value >= threshold) for value in signed[test]]
    return _row(setting, name, poor[np.concatenate([test for _, test in splits])], answers, False)


def _row(
    setting: str, name: str, poor: np.ndarray, answers: list[tuple[float, bool]], probability: bool
) -> Row:
    scores, said = np.array([answer[0] for answer in answers]), np.array([answer[1] for answer in answers])
    both = len(set(poor)) == 2
    shares = metrics.precision_recall_fscore_support(poor, said, average="binary", zero_division=np.nan)[:3]
    precision, recall, f1 = (None if np.isnan(share) else float(share) for share in shares)
    return Row(
        setting=setting,
        method=name,
        cases=len(poor),
        accuracy=float(np.mean(said == poor)),
        balanced_accuracy=float(metrics.balanced_accuracy_score(poor, said)) if both else None,
        precision=precision,
        recall=recall,
        f1=f1,
        auc=float(metrics.roc_auc_score(poor, scores)) if both else None,
        brier=float(np.mean((scores - poor) ** 2)) if probability else None,
    )
