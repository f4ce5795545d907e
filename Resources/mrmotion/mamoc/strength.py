"""How much of its change a correction applies, so that a false alarm does little."""

import numpy as np

# From this probability of motion on, a plain change is applied whole.
SURE = 0.7
# The root mean square of a faint and of a plain change in the brain, as fractions of white matter.
FAINT, PLAIN = 0.007, 0.01


def strength(p_motion: float, size: float) -> float:
    """The share to apply of a change of a given ``size``. It fades to nothing as the check nears even odds.

    A network that finds plenty to repair bears the check out. One that finds little does not, and then only
    the check's own certainty counts.

    >>> strength(0.75, 0.02), strength(0.75, 0.005), strength(1.0, 0.005), strength(0.5, 0.02)
    (1.0, 0.5, 1.0, 0.0)
    """
    borne_out = np.interp(p_motion, [0.5, SURE], [0, 1]) * np.interp(size, [FAINT, PLAIN], [0, 1])
    return float(max(2 * p_motion - 1, borne_out))
