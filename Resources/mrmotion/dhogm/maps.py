"""Scores of overlapping boxes, blended into one smooth map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mrmotion.scans import Scan
from mrmotion.scans.geometry import apply_per_axis, crop, orient_like, view_like

if TYPE_CHECKING:
    from mrmotion.scans.head import Head


@dataclass(frozen=True, eq=False)
class BoxMap:
    """A grid of boxes with a score each, NaN where a box holds no brain.

    Along each axis of the head's scan, the boxes lie at ``centres`` and have an influence that fades to
    nothing at ``reach``, both in voxels.
    """

    scores: np.ndarray
    centres: tuple[np.ndarray, ...]
    reach: tuple[float, ...]

    def draw(self, head: Head, *, cropped: bool = False) -> Scan:
        """The map on the grid of the scan as it was given, or on `head.box` of it; NaN outside the brain."""
        weights = self._weights(head.box)

        def spread(values: np.ndarray) -> np.ndarray:
            return apply_per_axis(values, weights)

        blend = spread(np.nan_to_num(self.scores)) / spread(np.isfinite(self.scores))
        blend[~head.mask[head.box]] = np.nan
        if cropped:
            return view_like(crop(head.scan, head.box).with_voxels(blend), head.source)
        voxels = np.full(head.scan.shape, np.nan, np.float32)
        voxels[head.box] = blend
        return orient_like(head.scan.with_voxels(voxels), head.source)

    def places(self, head: Head) -> np.ndarray:
        """(i, j, k, RAS mm): the middle of the brain that each box colours. Its own may lie outside."""
        box = tuple(slice(side.start, side.stop, 2) for side in head.box)
        brain, weights = head.mask[box].astype(np.float32), [each.T for each in self._weights(box)]
        sums = [apply_per_axis(brain * index.astype(np.float32), weights) for index in np.ogrid[box]]
        voxels = np.stack(sums, axis=-1) / np.maximum(apply_per_axis(brain, weights), 1e-12)[..., None]
        return voxels @ head.scan.affine[:3, :3].T + head.scan.affine[:3, 3]

    def _weights(self, box: tuple[slice, ...]) -> list[np.ndarray]:
        """Along each axis: (voxel, box)."""
        weights = []
        for span, centres, reach in zip(box, self.centres, self.reach, strict=True):
            distance = np.abs(np.r_[span][:, None] - centres) / reach
            # The floor gives brain beyond every scored box a value too.
            weights.append((np.cos(np.pi / 2 * np.minimum(distance, 1)) ** 2 + 1e-4).astype(np.float32))
        return weights
