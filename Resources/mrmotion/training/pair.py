"""A training example."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from mrmotion.mamoc.buffers import to_tensor
from mrmotion.mamoc.spectra import survey


@dataclass(frozen=True, eq=False)
class Pair:
    """Part of a head as it was imaged, and as it should have been.

    The arrays are (y, x, z), with the slow phase-encode direction along y and white matter near 1.
    ``weight`` is 0 outside the brain, 1 inside, and more where errors matter more.
    """

    moved: np.ndarray
    still: np.ndarray
    weight: np.ndarray

    @cached_property
    def brain(self) -> np.ndarray:
        return self.weight > 0

    @cached_property
    def survey(self) -> Tensor:
        return survey(*(to_tensor(array[None]) for array in (self.moved, self.brain)))

    @cached_property
    def reversed(self) -> "Pair":
        """Mirrored along the phase-encode axis."""
        return Pair(self.moved[::-1], self.still[::-1], self.weight[::-1])
