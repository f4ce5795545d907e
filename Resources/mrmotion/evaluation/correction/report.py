"""The comparison as tables, with paired tests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

from mrmotion.scans.files import atomic_write
from mrmotion.tables import write_table

CHANGES = ("psnr", "dice_atropos", "dice_labels")
# Each measure's title and decimals.
MEASURES = {
    "psnr": ("PSNR", 2),
    "psnr_change": ("Gain", 2),
    "ssim": ("SSIM", 4),
    "psnr_volume": ("PSNR, with air", 2),
    "ssim_volume": ("SSIM, with air", 4),
    "snr": ("SNR", 2),
    "cnr": ("CNR", 2),
    "dice_atropos": ("Dice, Atropos", 4),
    "dice_atropos_change": ("Its change", 4),
    "dice_labels": ("Dice, labels", 4),
    "dice_labels_change": ("Its change", 4),
}
# The paper's marks.
STARS = {0.01: "***", 0.05: "**", 0.1: "*"}


@dataclass(frozen=True)
class Result:
    """One method on one scan. ``numbers`` has those of `MEASURES` that were taken."""

    scan: str
    person: str
    method: str
    numbers: dict[str, float]


def values(results: Sequence[Result], measure: str) -> dict[str, dict[str, list[float]]]:
    """By method, then by person."""
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if measure in result.numbers:
            found[result.method][result.person].append(result.numbers[measure])
    return dict(found)


def p_values(results: Sequence[Result], measure: str, against: str) -> dict[str, float]:
    """Wilcoxon's signed-rank test of each method against one, with Holm's correction.

    A person's scans share a still scan and are not independent, so their mean counts once.
    """
    means = {
        method: np.array([np.mean(people[person]) for person in sorted(people)])
        for method, people in values(results, measure).items()
    }
    if len(ours := means.pop(against, np.empty(0))) < 2 or not means:
        return {}
    raw = [wilcoxon(ours, theirs).pvalue if (ours != theirs).any() else 1.0 for theirs in means.values()]
    return dict(zip(means, multipletests(raw, method="holm")[1].tolist(), strict=True))


def write(folder: Path, results: Sequence[Result], *, against: str, grid: str, listed: int) -> str:
    """Write correction.md, correction.csv and cases.csv, and give the first."""
    taken = [measure for measure in MEASURES if values(results, measure)]
    rows: list[dict[str, object]] = []
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for measure in taken:
        tests = {} if measure.endswith("_change") else p_values(results, measure, against)
        for method, people in values(results, measure).items():
            each, p = np.concatenate(list(people.values())), tests.get(method)
            mean, sd = float(each.mean()), float(each.std(ddof=1)) if len(each) > 1 else None
            rows.append({"method": method, "measure": measure, "mean": mean, "sd": sd, "p": p})
            cells[method][measure] = _cell(measure, mean, sd, p)

    scans, people_count = len({r.scan for r in results}), len({r.person for r in results})
    table = [["Method", *(MEASURES[measure][0] for measure in taken)], ["---"] * (len(taken) + 1)]
    table += [[name.replace("|", "\\|"), *(row.get(m, "") for m in taken)] for name, row in cells.items()]
    tested = f"Marks test each row against {against} over people: *** p < 0.01, ** p < 0.05, * p < 0.1."
    lines = [
        f"Moved scans: {scans}, {grid}. People: {people_count}. Skipped: {listed - scans}. "
        "Mean ± SD over scans.",
        "",
        *(f"| {' | '.join(row)} |" for row in table),
        "",
        tested + " No mark can be reached with fewer than five people." * (people_count < 5),
    ]
    with atomic_write(folder / "correction.md") as partial:
        partial.write_text("\n".join([*lines, ""]), encoding="utf-8")
    write_table(folder / "correction.csv", list(rows[0]), rows)
    cases = [vars(result) | result.numbers for result in results]
    write_table(folder / "cases.csv", ["scan", "person", "method", *taken], cases)
    return "\n".join(lines)


def _cell(measure: str, mean: float, sd: float | None, p: float | None) -> str:
    decimals = MEASURES[measure][1]
    text = f"{mean:{'+' * measure.endswith('_change')}.{decimals}f}"
    text += "" if sd is None else f" ± {sd:.{decimals}f}"
    return text + next((f" ({mark})" for level, mark in STARS.items() if p is not None and p < level), "")
