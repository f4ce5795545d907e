"""The detection experiments as text, as tables and as the noise figure."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mrmotion.dhogm.model import Model
from mrmotion.evaluation.detection import Row, Trial, predict
from mrmotion.evaluation.detection_noise import NoiseStep
from mrmotion.scans.files import atomic_write
from mrmotion.tables import write_table

TITLES = ("Setting", "Method", "Cases", "Accuracy", "Balanced", "Precision", "Recall", "F1", "AUC", "Brier")
Sweeps = Sequence[Sequence[NoiseStep]]


def summary(rows: Sequence[Row], trials: Sequence[Trial], sweeps: Sweeps, model: Model) -> str:
    """The figures as Markdown, with what they were measured on."""
    truths = [trial.sample.truth for trial in trials]
    scores = [truth.score for truth in truths]
    lines = [
        f"{len(truths)} cases of {len({truth.person for truth in truths})} people: {scores.count(1)} good, "
        f"{scores.count(2)} medium, {scores.count(3)} unusable, "
        f"and {scores.count(0)} left out as too faint to call. "
        f"{sum(truth.kind != 'rated' for truth in truths)} are simulated. Model: {model.name}.",
        "",
        *(
            f"| {' | '.join(map(_cell, row))} |"
            for row in [TITLES, ["---"] * len(TITLES), *map(astuple, rows)]
        ),
        "",
        f"Median CPU time a scan, after the mask: {np.median([t.seconds for t in trials]):.2f} s.",
    ]
    settings = {row.setting for row in rows if row.method == "DHoGM 3D"}
    if "seen site" not in settings:
        lines.append("Nothing was refitted: that takes good and poor scans of at least two people.")
    elif "unseen site" not in settings:
        lines.append("No site was left out: that takes a `site` column that names at least two.")
    for steps in sweeps:
        published, ours = (_turn(steps, key) for key in ("published_verdict", "verdict"))
        lines.append(f"Noise on {steps[0].scan}: the published rule {published}; our verdict {ours}.")
    return "\n".join(lines)


def write(folder: Path, rows: Sequence[Row], trials: Sequence[Trial], sweeps: Sweeps, model: Model) -> None:
    """Write detection.md, detection.csv and cases.csv; and for a noise sweep, noise.csv and noise.png."""
    with atomic_write(folder / "detection.md") as path:
        path.write_text(summary(rows, trials, sweeps, model) + "\n", encoding="utf-8")
    _write_csv(folder / "detection.csv", [asdict(row) for row in rows])
    _write_csv(folder / "cases.csv", [_case(trial, model) for trial in trials])
    if sweeps:
        _write_csv(folder / "noise.csv", [asdict(step) for steps in sweeps for step in steps])
        with atomic_write(folder / "noise.png") as path:
            _noise_figure(sweeps, model).savefig(path, dpi=120)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _turn(steps: Sequence[NoiseStep], key: str) -> str:
    first = next((step.deviation for step in steps if getattr(step, key) == "poor"), None)
    if first is None:
        return f"stays good up to a deviation of {steps[-1].deviation}"
    return f"turns poor at {first} ({-20 * np.log10(first):.1f} dB)" if first else "is poor without any"


def _case(trial: Trial, model: Model) -> dict[str, Any]:
    _, expected_psnr, grade = model.judge.decide(trial.sample.evidence)
    scores = {name: score for name, (score, _) in predict(model, trial.sample).items()}
    ours = {"grade": grade, "expected_psnr": expected_psnr, "score_3d": trial.sample.features.score_3d}
    return asdict(trial.sample.truth) | scores | ours | trial.baselines | {"seconds": trial.seconds}


def _write_csv(target: Path, rows: list[dict[str, Any]]) -> None:
    write_table(target, list(rows[0]), rows)


def _noise_figure(sweeps: Sweeps, model: Model) -> Figure:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    panels = [("score_3d", "Published 3D score", model.published.threshold), ("p_motion", "p_motion", 0.5)]
    for axes, (key, title, threshold) in zip(figure.subplots(1, 2), panels, strict=True):
        for steps in sweeps:
            axes.plot([step.deviation for step in steps], [getattr(step, key) for step in steps], "o-")
        axes.axhline(threshold, color="grey", linestyle="--", label="poor from here")
        axes.set(title=title, xlabel="Added noise (fraction of the brain's peak)")
        axes.legend()
    axes.set_ylim(0, 1)
    return figure
