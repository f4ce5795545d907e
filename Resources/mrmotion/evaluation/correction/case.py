"""A moved scan with its still one. What is slow to work out is kept on disk, and read only when needed."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mrmotion.mamoc.conform import Cube
from mrmotion.measures.fidelity import Reference
from mrmotion.scans.scan import Scan
from mrmotion.training.cache import Arrays, digest, keep, place, stored
from mrmotion.training.catalogue import Entry


class Case:
    """``scan`` is the moved scan in RAS order, conformed if there is a ``size``. ``reference`` lies on it."""

    def __init__(self, moved: Entry, still: Entry, size: int | None, cache: Path) -> None:
        self.moved, self.still, self._size, self._cache = moved, still, size, cache
        self._key = digest(moved.path, moved.brain_mask, moved.aligned_still, still.path), size

    def remembered(self, key: object, make: Callable[[], Mapping[str, Any]]) -> Arrays:
        return stored(keep(place(self._cache, *self._key, key), make))

    @cached_property
    def scan(self) -> Scan:
        return Scan(self._aligned["moved"], self._aligned["affine"])

    @cached_property
    def reference(self) -> Reference:
        return Reference(self._aligned["still"], self._aligned["brain"])

    def picture(self, voxels: np.ndarray) -> np.ndarray:
        """The axial slice with the most brain, as a share of the peak."""
        level = self.reference.brain.sum(axis=(0, 1)).argmax()
        return np.rot90(voxels[:, :, level]) / self.reference.peak

    @cached_property
    def _aligned(self) -> Arrays:
        return self.remembered("aligned", self._align)

    def _align(self) -> Arrays:
        head = self.moved.head()
        still = self.moved.reference(head, self.still).still.astype(np.float32)
        if self._size:
            cube = Cube(head, self._size)
            head, still = cube.head(), cube.enter(still).voxels
        return {"moved": head.scan.voxels, "affine": head.scan.affine, "still": still, "brain": head.mask}
