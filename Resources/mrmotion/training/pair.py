"""A training example."""

from dataclasses import dataclass

import numpy as np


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
