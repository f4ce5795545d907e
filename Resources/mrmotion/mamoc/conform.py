"""The paper's grids: a cube of 256 mm, in 256 or 128 voxels a side."""

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from mrmotion.scans.geometry import apply_per_axis, bounding_box
from mrmotion.scans.head import Head
from mrmotion.scans.scan import Scan

FIELD_OF_VIEW = 256.0


class Cube:
    """A cube round a head's brain, along the head's own axes. Voxels of the right size keep their values."""

    def __init__(self, head: Head, size: int) -> None:
        steps = FIELD_OF_VIEW / size / head.scan.spacing
        steps[np.isclose(steps, 1, atol=1e-3)] = 1
        centre = np.array([(side.start + side.stop - 1) / 2 for side in bounding_box(head.mask)])
        mapping = np.diag([*steps, 1.0])
        mapping[:3, 3] = starts = np.round(centre - steps * (size - 1) / 2)
        self._head, self._affine, self._size = head, head.scan.affine @ mapping, size
        self._axes = list(zip(starts, steps, head.scan.shape, strict=True))

    def enter(self, voxels: np.ndarray) -> Scan:
        """Values on the head's grid, on this one."""
        weights = [_cubic(start, step, self._size, count) for start, step, count in self._axes]
        return Scan(apply_per_axis(voxels, weights), self._affine)

    def leave(self, voxels: np.ndarray) -> np.ndarray:
        weights = [_cubic(-start / step, 1 / step, count, self._size) for start, step, count in self._axes]
        return apply_per_axis(voxels, weights)

    def head(self) -> Head:
        scan = self.enter(self._head.scan.voxels)
        scan.voxels.clip(min=min(self._head.scan.voxels.min(), 0), out=scan.voxels)
        return Head(scan, self.enter(self._head.mask).voxels > 0.5, self._head.white_matter, scan)


def _cubic(start: float, step: float, wanted: int, count: int) -> np.ndarray:
    """The weights that take ``count`` samples to ``wanted`` ones, ``step`` apart."""
    positions, samples = start + step * np.arange(wanted), np.eye(count)
    if step > 1.25:  # against aliasing
        samples = ndimage.gaussian_filter1d(samples, (step - 1) / 2, axis=0)
    weights = make_interp_spline(np.arange(count), samples)(positions.clip(0, count - 1))
    inside = (positions >= -0.5) & (positions <= count - 0.5)
    return (weights * inside[:, None]).round(6).astype(np.float32)
