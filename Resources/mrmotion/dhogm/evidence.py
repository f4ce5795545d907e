"""The few numbers that the verdict rests on."""

import numpy as np

from mrmotion.measures.encoding import Line
from mrmotion.measures.ripple import Ripple

NAMES = ("echo", "bands")


def gather_evidence(ripple: Ripple, lines: list[Line], axis: int, noise: float) -> np.ndarray:
    line = lines[axis]
    return np.log([line.echo + 0.05, np.abs(line.planes.departure(slice(2, 6))).max() + 0.01])
