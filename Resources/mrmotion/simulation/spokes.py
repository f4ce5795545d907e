"""Orders of acquisition in which every shot passes through the centre of k-space.

Philips's radial turbo direction, T1w fast spin echo and some compressed sensing can fill the plane of the two
phase encodings so. A movement then spoils wedges of k-space, and marks both of those axes alike.
"""

import numpy as np

SHOTS = 160
GOLDEN = (5**0.5 - 1) / 2
SPOKES = ("spokes", "half-spokes", "golden")


def spoke_times(order: str, slow: np.ndarray, fast: np.ndarray) -> np.ndarray:
    """When each line is read, as a fraction of the scan, given its two frequencies in cycles a voxel.

    ``spokes`` cross the centre, and ``half-spokes`` start from it. Each lies beside the last, but ``golden``
    half-spokes leap by the golden angle.

    >>> spoke_times("half-spokes", np.array([0.2, 0, -0.2]), np.array([0, 0.3, 0])).tolist()
    [0.0, 0.25, 0.5]
    """
    turns = np.arctan2(fast, slow) / (2 * np.pi) % 1
    if order == "golden":
        shots = np.argsort(np.arange(SHOTS) * GOLDEN % 1)
        return shots[(turns * SHOTS).astype(int) % SHOTS] / SHOTS
    return 2 * turns % 1 if order == "spokes" else turns
