"""How much of its change a correction applies, so that slight motion or a false alarm does no harm."""

import numpy as np

# Below this probability of motion, the change fades to nothing as the check nears even odds.
LIKELY = 0.7
# A change of this many times the scan's grain leaves the check's odds as they are. The network also changes
# a still head, by about half as much.
TELLING = 0.65
STEEPNESS = 4


def strength(p_motion: float, size: float, grain: float) -> float:
    """The share to apply of a change whose root mean square is ``size``, to a scan with some `noise.grain`.

    A network that finds plenty to repair bears the check out. What little it finds otherwise is largely the
    head's own grain, so the smaller the change, the surer the check must be.

    >>> [round(strength(p, size, 0.04), 2) for p, size in [(0.8, 0.04), (0.8, 0.01), (1, 0.01), (0.5, 0.04)]]
    [0.96, 0.08, 1.0, 0.0]
    """
    repair, doubt = p_motion * size**STEEPNESS, (1 - p_motion) * (TELLING * grain) ** STEEPNESS
    return float(np.interp(p_motion, [0.5, LIKELY], [0, 1]) * (repair / (repair + doubt) if doubt else 1))
