"""The paper's Figures 4 and 5."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mrmotion.evaluation.correction.report import Result, values
from mrmotion.scans.files import atomic_write
from mrmotion.scans.geometry import bounding_box


def differences(path: Path, pictures: Mapping[str, np.ndarray], still: str) -> None:
    """A slice of each row, and under it its distance from the still scan's, all on one scale."""
    box = bounding_box(pictures[still] > 0.15, 4)
    errors = {name: np.abs(picture - pictures[still])[box] for name, picture in pictures.items()}
    # The median row sets the scale, so that one ruined row does not black out the others.
    top = np.median([np.percentile(error, 99.5) for name, error in errors.items() if name != still])
    figure = Figure(figsize=(2.3 * len(pictures), 5.8), layout="constrained")
    for (above, below), name in zip(figure.subplots(2, len(pictures)).T, pictures, strict=True):
        above.imshow(pictures[name][box], cmap="gray", vmin=0, vmax=1.1)
        above.set_title(name, parse_math=False)
        above.set_axis_off()
        below.set_axis_off()
        if name != still:
            shown = below.imshow(errors[name], cmap="magma", vmin=0, vmax=top)
    figure.colorbar(
        shown, cax=below.inset_axes((0.1, 0.1, 0.07, 0.8)), label="Difference (share of the peak)"
    )
    _save(figure, path)


def dice_changes(path: Path, results: Sequence[Result]) -> None:
    """How much each method changed each segmenter's Dice, scan by scan."""
    titles = {"dice_atropos_change": "Atropos", "dice_labels_change": "Label maps"}
    panels = {title: found for measure, title in titles.items() if (found := values(results, measure))}
    if not panels:
        path.unlink(missing_ok=True)  # an earlier run's would not match the tables
        return
    figure = Figure(figsize=(6 * len(panels), 3.5), layout="constrained")
    for axes, title in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        changes = [np.concatenate(list(people.values())) for people in panels[title].values()]
        axes.boxplot(changes, orientation="horizontal", showfliers=False)
        for place, each in enumerate(changes, start=1):
            axes.plot(each, np.full(len(each), place), "o", alpha=0.5)
        axes.set_yticks(range(1, len(changes) + 1), list(panels[title]), parse_math=False)
        axes.axvline(0, color="grey", linestyle="--")
        axes.set(title=title, xlabel="Dice with the still scan: corrected minus moved")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic_write(path) as partial:
        figure.savefig(partial, dpi=110)
