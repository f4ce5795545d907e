"""Telling T1 contrast from others, by what lies next to the darkest parts of the brain."""

from dataclasses import dataclass

import numpy as np

from mrmotion.scans.geometry import coarsen, crop, smooth
from mrmotion.scans.scan import Scan
from mrmotion.scans.survey import Survey

_SPACING_MM = 2.0
_PARTS = 7
_CORE_MM = 5.0  # deep enough that no scalp or marrow counts where the mask is a little loose


@dataclass(frozen=True)
class Contrast:
    """Ratios of brightness inside the brain, with the bias field removed.

    ``cortex`` compares tissue 2 to 4 mm from the darkest voxels with tissue over 6 mm from them. That is grey
    against white matter: under 1 in a T1w, and over 1 in a FLAIR. ``darkest`` and ``brightest`` are the 5th
    and 95th percentiles against the median. Fluid is the darkest in a T1w, and the brightest in a T2w.
    """

    cortex: float
    darkest: float
    brightest: float


_NONE = Contrast(1.0, 1.0, 1.0)


def measure_contrast(scan: Scan, found: Survey) -> Contrast:
    small = coarsen(crop(scan, found.box_on(scan)), _SPACING_MM)
    voxels, depth = small.voxels, found.depth_on(small)
    brain, core = depth > 0, depth > _CORE_MM
    if not core.any():
        return _NONE
    typical = np.percentile(voxels[core], 60)
    tissue = core & (voxels > 0.5 * typical)
    # Deep in a cavity, with no tissue near, the surroundings count as typical.
    surroundings = (smooth(voxels * tissue, 4) + 1e-3 * typical) / (smooth(tissue, 4) + 1e-3)
    relative = np.divide(voxels, surroundings, out=np.zeros_like(voxels), where=surroundings > 0)

    # The median over parts of the brain, so that no one tumour or cavity decides.
    parts = np.array_split(relative[core], min(_PARTS, int(core.sum())))
    darkest, middle, brightest = np.median([np.percentile(part, [5, 50, 95]) for part in parts], axis=0)
    squares = _squared_distance(brain & (relative > max(np.percentile(relative[core], 6), 0.3)))
    tissue = core & (relative > 0.6)
    near, far = relative[tissue & (squares > 1) & (squares <= 4)], relative[tissue & (squares > 10)]
    if not (near.size and far.size and middle):
        return _NONE
    return Contrast(
        float(np.median(near) / np.median(far)), float(darkest / middle), float(brightest / middle)
    )


def _squared_distance(region: np.ndarray, reach: int = 3) -> np.ndarray:
    """In voxels, to the nearest one outside. Exact under (reach + 1)², and far quicker than SciPy's."""
    squares = region * np.uint8((reach + 1) ** 2)
    for axis in range(3):
        lines = np.moveaxis(squares, axis, 0)
        before = lines.copy(order="K")
        for step in range(1, reach + 1):
            np.minimum(lines[step:], before[:-step] + step**2, out=lines[step:])
            np.minimum(lines[:-step], before[step:] + step**2, out=lines[:-step])
    return squares
