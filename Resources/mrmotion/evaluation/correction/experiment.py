"""Every method on every pair of a table."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from skimage.metrics import structural_similarity
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.evaluation.correction import figures, report
from mrmotion.evaluation.correction.case import Case
from mrmotion.evaluation.correction.labels import Labels, dice
from mrmotion.evaluation.correction.methods import INPUT, STILL, Method
from mrmotion.evaluation.correction.tissues import segment
from mrmotion.measures.fidelity import Reference
from mrmotion.scans.files import require_writable
from mrmotion.scans.io import save_scan
from mrmotion.training.cache import Arrays
from mrmotion.training.catalogue import read_entries, still_scans, warn


def run_experiment(
    table: Path,
    folder: Path,
    methods: Sequence[Method],
    *,
    root: Path | None = None,
    only: str = "",
    size: int | None = None,
    atropos: bool = True,
    labels: Mapping[str, Path] | None = None,
    save: bool = False,
) -> str:
    """Write the tables and figures into ``folder``, and give the summary.

    The first method is tested against the others. ``labels`` gives each row's folder of label maps, and under
    ``""`` that of the scans as given. A scan on which any row fails is left out of all of them.
    """
    rows = [INPUT, *methods, STILL]
    names = [row.name for row in rows]
    if len({_folder_name(name) for name in names}) < len(names):
        raise MRMotionError(f"Two rows have the same name, among {', '.join(names)}. Name them: NAME=PATH.")
    maps = _label_maps(labels, names) if labels else None
    pairs = {
        moved: still for moved, still in still_scans(read_entries(table, root)).items() if only in moved.name
    }
    if not pairs:
        raise MRMotionError(
            f"{table} has no moved scan{f' named *{only}*' if only else ''} with a still one of the same "
            "person and session."
        )
    require_writable(folder / "cache")

    results: list[report.Result] = []
    for moved, still in tqdm(pairs.items(), unit="scan", disable=None):
        try:
            case = Case(moved, still, size, folder / "cache")
            by_labels = {name: maps.dice(case, name) if maps else None for name in names}
            measured = {row.name: _measure(case, row, atropos, folder if save else None) for row in rows}
        except MRMotionError as error:
            warn(f"Skipping {moved.name}: {error}")
            continue
        results += _results(case, measured, by_labels)
        pictures = {name: each["picture"] for name, each in measured.items()}
        figures.differences(folder / "differences" / f"{moved.name}.png", pictures, STILL.name)
    if not results:
        raise MRMotionError("No scan could be measured, for the reasons above.")
    figures.dice_changes(folder / "dice.png", results)
    grid = f"conformed to {size}³" if size else "on their own grids"
    return report.write(folder, results, against=methods[0].name, grid=grid, listed=len(pairs))


def fidelity(voxels: np.ndarray, reference: Reference) -> dict[str, float]:
    """PSNR and SSIM in the brain, and in the whole volume, air and all."""
    still = reference.still
    _, local = structural_similarity(voxels, still, data_range=reference.peak, full=True)
    return {
        "psnr": reference.psnr(voxels),
        "ssim": float(local[reference.inside].mean(dtype=float)),
        "psnr_volume": float(10 * np.log10(still.max() ** 2 / np.square(voxels - still).mean(dtype=float))),
        "ssim_volume": float(local.mean(dtype=float)),
    }


def _measure(case: Case, method: Method, atropos: bool, saved_in: Path | None) -> Arrays:
    voxels, version = cache(lambda: method.voxels(case)), method.version(case)

    def compare() -> dict[str, Any]:
        numbers = {} if method is STILL else fidelity(voxels(), case.reference)
        return {"picture": case.picture(voxels()), **numbers}

    if saved_in and method not in (INPUT, STILL):
        path = saved_in / "scans" / _folder_name(method.name) / f"{case.moved.name}.nii.gz"
        save_scan(case.scan.with_voxels(voxels()), path, description=f"DERIVED: {method.name}")
    measured = case.remembered(("fidelity", version), compare)
    return measured | (
        case.remembered(("tissues", version), lambda: segment(case, voxels())) if atropos else {}
    )


def _results(
    case: Case, measured: Mapping[str, Arrays], by_labels: Mapping[str, float | None]
) -> list[report.Result]:
    results: dict[str, report.Result] = {}
    for name, arrays in measured.items():
        numbers = {key: float(value) for key, value in arrays.items() if not value.ndim}
        if "tissues" in arrays and name != STILL.name:
            numbers["dice_atropos"] = dice(measured[STILL.name]["tissues"], arrays["tissues"])
        if (overlap := by_labels[name]) is not None:
            numbers["dice_labels"] = overlap
        before = results[INPUT.name].numbers if results else {}
        numbers |= {
            f"{key}_change": numbers[key] - before[key]
            for key in report.CHANGES
            if key in before and key in numbers
        }
        results[name] = report.Result(case.moved.name, case.moved.person, name, numbers)
    return list(results.values())


def _label_maps(folders: Mapping[str, Path], names: Sequence[str]) -> Labels:
    if "" not in folders:
        raise MRMotionError("Add --labels FOLDER, with the label maps of the still and moved scans as given.")
    if unknown := set(folders) - {"", *names[1:-1]}:
        raise MRMotionError(f"--labels names {min(unknown)}, and the rows are {', '.join(names[1:-1])}.")
    return Labels(folders[""], {name or INPUT.name: folder for name, folder in folders.items()})


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).casefold()
