"""How much of its change a correction applies, so that it harms neither a sound scan nor a ruined one."""

import numpy as np
from scipy import ndimage

from mrmotion.dhogm.result import Check

# Below this probability of motion, the change fades to nothing as the check nears even odds.
LIKELY = 0.7
# A change of this many times the scan's grain leaves the check's odds as they are. The network also changes
# a still head, by about half as much.
TELLING = 0.65
STEEPNESS = 4
# Between these values of the expected PSNR, in decibels, a scan goes from ruined to merely severe.
RUINED, SEVERE = 20.5, 23.5
# Between these shares of the expected damage, a change to a ruined scan goes from a guess to a repair.
GUESS, REPAIR = 0.5, 0.7
# A guess keeps what a blur of so many voxels takes away, and this share of the rest.
FINE, COARSE_KEPT = 0.8, 0.2


def warranted(change: np.ndarray, brain: np.ndarray, check: Check, grain: float) -> tuple[np.ndarray, float]:
    """The part to apply of a (y, x, z) change, in units of white matter, and its share by size."""

    def size(values: np.ndarray) -> float:
        return float(np.sqrt(np.mean(values[brain] ** 2)))

    whole = size(change)
    part = strength(check.p_motion, whole, grain) * without_guesses(change, whole, check.expected_psnr)
    return part, size(part) / whole if whole else 1.0


def strength(p_motion: float, size: float, grain: float) -> float:
    """The share to apply of a change whose root mean square is ``size``, to a scan with some `noise.grain`.

    A network that finds plenty to repair bears the check out. What little it finds otherwise is largely the
    head's own grain, so the smaller the change, the surer the check must be.

    >>> [round(strength(p, size, 0.04), 2) for p, size in [(0.8, 0.04), (0.8, 0.01), (1, 0.01), (0.5, 0.04)]]
    [0.96, 0.08, 1.0, 0.0]
    """
    repair, doubt = p_motion * size**STEEPNESS, (1 - p_motion) * (TELLING * grain) ** STEEPNESS
    return float(np.interp(p_motion, [0.5, LIKELY], [0, 1]) * (repair / (repair + doubt) if doubt else 1))


def without_guesses(change: np.ndarray, size: float, expected_psnr: float) -> np.ndarray:
    """A change whose root mean square is ``size``, less what is likely a guess.

    When nearly every plane is spoiled, a network has no sound ones to go by. It then explains little of the
    damage, and sharpens blotches as if they were anatomy. Its removal of the finest ripple still holds.
    """
    explained = size / 10 ** (-expected_psnr / 20)
    doubt = np.interp(expected_psnr, [RUINED, SEVERE], [1, 0]) * np.interp(explained, [GUESS, REPAIR], [1, 0])
    if not doubt:
        return change
    return change - np.float32(doubt * (1 - COARSE_KEPT)) * ndimage.gaussian_filter1d(change, FINE, axis=0)
