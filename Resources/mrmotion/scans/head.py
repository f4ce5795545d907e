"""The one entrance to both methods: a scan that has passed the gate, with its brain mask."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mrmotion.blas import one_thread
from mrmotion.errors import MRMotionError
from mrmotion.scans.gate import require_t1_brain
from mrmotion.scans.geometry import bounding_box, resample, to_ras, view_like
from mrmotion.scans.io import ScanLike, load_compact, load_scan, naming
from mrmotion.scans.levels import from_black
from mrmotion.scans.mark import CORRECTED
from mrmotion.scans.mask import draw_mask
from mrmotion.scans.scan import Scan
from mrmotion.scans.survey import survey

_SAMPLE_SIZE = 200_000
_LEAST_OF_BRAIN = 0.3  # that a user's mask must cover


@dataclass(frozen=True, eq=False)
class Head:
    """A scan that can be judged.

    ``scan`` has the native voxels in RAS axis order, with the air at zero, and ``mask`` is the brain on
    that grid. ``white_matter`` is the typical intensity of white matter there. ``source`` is the scan as it
    was given. Unless its scale was shifted, it views the same voxels.
    """

    scan: Scan
    mask: np.ndarray
    white_matter: float
    source: Scan

    @property
    def is_corrected(self) -> bool:
        """Whether its file says that Correct made it."""
        return self.source.description.startswith(CORRECTED)

    @cached_property
    def box(self) -> tuple[slice, ...]:
        """Round the brain, with two voxels to spare."""
        return bounding_box(self.mask, 2)


@one_thread()
def examine(scan: ScanLike, *, mask: ScanLike | None = None, force: bool = False) -> Head:
    """Find the brain, and refuse anything but a 3D T1w of it unless ``force``.

    ``mask`` replaces ours: a file or image on any grid, or an array on the scan's.
    """
    with naming(scan):
        source = load_compact(scan)
        ras = load_scan(to_ras(source))
        source = replace(view_like(ras, source), description=source.description)
        if (lowest := ras.voxels.min()) == ras.voxels.max():
            raise MRMotionError(f"It is constant: every voxel is {lowest:g}. Export the scan again.")
        ras = from_black(ras)
        given = None if mask is None else _users_mask(mask, source, ras)
        if force and given is not None:
            return Head(ras, given, _white_matter(ras, given), source)

        found = survey(ras)
        brain = draw_mask(ras, found)
        if not force:
            require_t1_brain(ras, found, source)
        if given is not None:
            if (covered := np.count_nonzero(given & brain) / np.count_nonzero(brain)) < _LEAST_OF_BRAIN:
                raise MRMotionError(
                    f"The mask covers only {covered:.0%} of the brain. Give this scan's whole-brain mask, "
                    "leave the mask out, or force it (--force)."
                )
            brain = given
        elif not found.has_brain:
            brain = ras.voxels > min(ras.voxels.mean(), ras.voxels.max() * 0.999)
        return Head(ras, brain, _white_matter(ras, brain), source)


def _users_mask(mask: ScanLike, source: Scan, ras: Scan) -> np.ndarray:
    if isinstance(mask, np.ndarray):
        if mask.shape != source.shape:
            raise MRMotionError(f"The mask's shape is {mask.shape}, and must be the scan's, {source.shape}.")
        mask = source.with_voxels(mask)
    try:
        given = load_scan(mask)
    except MRMotionError as error:
        raise MRMotionError(f"Cannot use the mask. {error}") from error
    probabilities = given.voxels.max() <= 1.001
    inside = to_ras(given.with_voxels(given.voxels > (0.5 if probabilities else 0)))
    brain = resample(inside, ras.shape, ras.affine, order=0).voxels
    if not brain.any():
        raise MRMotionError("The mask is empty, or lies outside the scan. Give this scan's own brain mask.")
    return brain


def _white_matter(scan: Scan, brain: np.ndarray) -> float:
    """White matter is the brightest two fifths of a T1w brain, so its middle is the 80th percentile."""
    values = scan.voxels[brain]
    values = values[:: max(len(values) // _SAMPLE_SIZE, 1)]
    level = float(np.percentile(values, 80))
    return level if level > 0 else float(np.abs(values).max()) or 1.0
