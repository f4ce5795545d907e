"""How much of its change a correction applies, so that slight motion or a false alarm does no harm."""

import numpy as np

# Below this probability of motion, the change fades to nothing as the check nears even odds.
LIKELY = 0.9
# A change of this many times the scan's grain leaves the check's odds as they are. The network also changes
# a still head, by about half as much.
TELLING = 0.65
STEEPNESS = 4
# The network knows motion in planes of k-space. Of its change to a scan in spokes, about this much is right.
SPOKED = 0.6


def strength(p_motion: float, p_planes: float, size: float, grain: float) -> float:
    """The share to apply of a change whose root mean square is ``size``, to a scan with some `noise.grain`.

    A network that finds plenty to repair bears the check out. What little it finds otherwise is largely the
    head's own grain, so the smaller the change, the surer the check must be. ``p_planes`` is the
    probability of motion without the evidence of spokes.

    >>> cases = [(0.9, 0.04), (0.9, 0.01), (1, 0.01), (0.7, 0.04), (0.5, 0.04)]
    >>> [round(strength(p, p, size, 0.04), 2) for p, size in cases], strength(1, 0, 0.04, 0.04)
    ([0.98, 0.16, 1.0, 0.46, 0.0], 0.6)
    """
    return SPOKED * _warranted(p_motion, size, grain) + (1 - SPOKED) * _warranted(p_planes, size, grain)


def _warranted(p_motion: float, size: float, grain: float) -> float:
    repair, doubt = p_motion * size**STEEPNESS, (1 - p_motion) * (TELLING * grain) ** STEEPNESS
    return float(np.interp(p_motion, [0.5, LIKELY], [0, 1]) * (repair / (repair + doubt) if doubt else 1))
