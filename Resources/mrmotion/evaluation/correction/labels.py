"""Dice between a segmenter's labels on the still scan and on another."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.evaluation.correction.case import Case
from mrmotion.evaluation.correction.files import LABEL_ENDINGS, ToolFolder
from mrmotion.scans import registration
from mrmotion.scans.geometry import resample, to_ras
from mrmotion.scans.io import load_scan
from mrmotion.scans.scan import Scan
from mrmotion.training.cache import digest

MOST_LABELS = 2000


def dice(truth: np.ndarray, labels: np.ndarray) -> float:
    """The mean over the classes of ``truth``, but for the background.

    >>> dice(np.array([0, 1, 1, 1, 2]), np.array([0, 1, 3, 3, 2]))
    0.75
    """
    classes, sizes = np.unique(truth[truth != 0], return_counts=True)

    def counted(values: np.ndarray) -> np.ndarray:
        return np.bincount(np.searchsorted(classes, values[np.isin(values, classes)]), minlength=len(classes))

    return float(np.mean(2 * counted(truth[truth == labels]) / (sizes + counted(labels))))


class Labels:
    """``given`` holds the label maps of the scans as given, and ``rows`` those of corrected ones."""

    def __init__(self, given: Path, rows: Mapping[str, Path]) -> None:
        self._given = ToolFolder(given, LABEL_ENDINGS)
        self._rows = {row: ToolFolder(folder, LABEL_ENDINGS) for row, folder in rows.items()}

    def dice(self, case: Case, row: str) -> float | None:
        if row not in self._rows:
            return None
        truth, other = self._given.file_for(case.still.name), self._rows[row].file_for(case.moved.name)

        def measure() -> dict[str, float]:
            motion = case.remembered("motion", lambda: {"motion": _motion(case)})["motion"]
            return {"dice": dice(_read(truth, case, motion), _read(other, case, np.eye(4)))}

        return float(case.remembered(("labels", digest(truth, other)), measure)["dice"])


def _motion(case: Case) -> np.ndarray:
    return registration.rigid_motion(to_ras(load_scan(case.still.path)), case.scan, case.reference.brain)


def _read(path: Path, case: Case, motion: np.ndarray) -> np.ndarray:
    labels = load_scan(path)
    placed = Scan(labels.voxels, motion @ labels.affine)
    voxels = resample(placed, case.scan.shape, case.scan.affine, order=0).voxels
    found = np.unique(voxels[case.reference.brain])
    if not found.any() or len(found) > MOST_LABELS or (found % 1).any():
        raise MRMotionError(f"{path} is not a map of whole-numbered labels that lies on its scan's brain.")
    return voxels.astype(np.int32)
