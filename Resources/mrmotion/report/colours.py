"""The colour scales, shared by the pictures and by Slicer's views."""

from dataclasses import dataclass

import numpy as np

from mrmotion.dhogm.result import MOTION_MAP_RANGE, PUBLISHED_MAP_RANGE
from mrmotion.scans import Scan
from mrmotion.scans.levels import black_level, from_black

Colours = tuple[tuple[int, int, int], ...]

GREY: Colours = ((0, 0, 0), (255, 255, 255))
# Each rises steadily in brightness away from its zero, so it reads without colour vision too.
HEAT: Colours = ((30, 20, 90), (125, 30, 140), (210, 60, 85), (250, 145, 20), (255, 245, 130))
DIVERGING: Colours = ((185, 235, 255), (35, 115, 220), (0, 0, 0), (215, 90, 20), (255, 225, 160))

CHANGE_LIMIT = 0.1  # of the bright tissue


@dataclass(frozen=True)
class Scale:
    """``colours`` spread evenly from ``low`` to ``high``. An overlay draws nothing under ``floor``.

    >>> Scale(GREY, 0, 10).paint(np.array([-1.0, 10.0])).tolist()
    [[0, 0, 0], [255, 255, 255]]
    """

    colours: Colours
    low: float
    high: float
    floor: float = -np.inf

    def table(self) -> np.ndarray:
        """255 RGB rows of bytes: an odd number, so that a diverging scale's zero has a row of its own."""
        stops = np.linspace(0, 254, len(self.colours))
        channels = [np.interp(np.arange(255), stops, channel) for channel in np.transpose(self.colours)]
        return np.stack(channels, axis=1).round().astype(np.uint8)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """RGB bytes for each value."""
        share = np.nan_to_num((values - self.low) / (self.high - self.low)).clip(0, 1)
        return self.table()[np.rint(share * 254).astype(np.intp)]


MOTION = Scale(HEAT, *MOTION_MAP_RANGE, floor=0.2)
PUBLISHED = Scale(HEAT, *PUBLISHED_MAP_RANGE)


def bright_tissue(scan: Scan, mask: np.ndarray | None = None) -> float:
    """The 99th percentile inside ``mask``, or of the voxels over the mean, counted from no signal."""
    every_other = np.s_[::2, ::2, ::2]
    voxels = from_black(scan).voxels[every_other]
    inside = voxels >= voxels.mean() if mask is None else mask[every_other]
    return float(np.percentile(voxels[inside], 99)) or 1.0


def grey_scale(scan: Scan, mask: np.ndarray) -> Scale:
    black = black_level(scan)
    return Scale(GREY, black, black + 1.15 * bright_tissue(scan, mask))


def difference_scale(scan: Scan) -> Scale:
    """Centred on zero, and sized by the scan and not by the change, so that a small change looks small."""
    limit = float(f"{CHANGE_LIMIT * bright_tissue(scan):.2g}")
    return Scale(DIVERGING, -limit, limit)


def uncertainty_scale(scan: Scan) -> Scale:
    return Scale(((0, 0, 0), *HEAT), 0, difference_scale(scan).high / 2)
