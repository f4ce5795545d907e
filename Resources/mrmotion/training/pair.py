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
    ``lesions`` is what painted lesions add to the still image.
    """

    moved: np.ndarray
    still: np.ndarray
    brain: np.ndarray
    lesions: np.ndarray | None = None

    @cached_property
    def survey(self) -> Tensor:
        return survey(*(to_tensor(array[None]) for array in (self.moved, self.brain)))

    @cached_property
    def reversed(self) -> "Pair":
        """Mirrored along the phase-encode axis."""
        lesions = None if self.lesions is None else self.lesions[::-1]
        return Pair(self.moved[::-1], self.still[::-1], self.brain[::-1], lesions)
