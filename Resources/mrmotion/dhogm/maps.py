"""Scores of overlapping boxes, blended into one smooth map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mrmotion.scans import Scan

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

    def draw(self, head: Head) -> Scan:
        """The map on the grid of the scan as it was given; NaN outside the brain."""
        from mrmotion.scans.geometry import bounding_box, orient_like

        box = bounding_box(head.mask, 0)
        weights = []
        for span, centres, reach in zip(box, self.centres, self.reach, strict=True):
            distance = np.abs(np.arange(span.start, span.stop)[:, None] - centres) / reach
            # The floor gives brain beyond every scored box a value too.
            weights.append((np.cos(np.pi / 2 * np.minimum(distance, 1)) ** 2 + 1e-4).astype(np.float32))

        def spread(values: np.ndarray) -> np.ndarray:
            return np.einsum("abc,ia,jb,kc->ijk", values.astype(np.float32), *weights, optimize=True)

        blend = spread(np.nan_to_num(self.scores)) / spread(np.isfinite(self.scores))
        voxels = np.full(head.scan.shape, np.nan, np.float32)
        voxels[box] = np.where(head.mask[box], blend, np.nan)
        return orient_like(head.scan.with_voxels(voxels), head.source)
