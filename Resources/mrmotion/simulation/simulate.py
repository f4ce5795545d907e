"""Add motion to a whole scan."""

import numpy as np
from scipy import fft

from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.scans.geometry import orient_like, to_ras
from mrmotion.scans.levels import black_level, from_black
from mrmotion.simulation.acquisition import acquire
from mrmotion.simulation.fields import thermal_noise, with_phase
from mrmotion.simulation.protocol import ORDERS, random_protocol
from mrmotion.simulation.trajectory import PATTERNS, random_trajectory

SEVERITIES = {"mild": 1.5, "moderate": 3.5, "severe": 8.0}
# Slow phase-encode, fast phase-encode and readout axes, for each choice of the first.
AXES = {0: (0, 2, 1), 1: (1, 0, 2), 2: (2, 0, 1)}


def simulate(
    scan: Scan,
    *,
    seed: int = 0,
    severity: str | float = "moderate",
    pattern: str = "nods",
    axis: int = 1,
    noise: float = 0.01,
    parallel: bool = True,
    order: str = "planes",
) -> Scan:
    """The scan as it would be had the head moved, on the same grid and in the same place.

    ``severity`` is ``mild``, ``moderate`` or ``severe``, or the depth of a nod in degrees. ``pattern`` is
    ``nods``, ``steps``, ``drift``, ``tremor`` or ``mixed``. ``axis`` is the slow phase-encode direction:
    0 left to right, 1 back to front, 2 foot to head. ``noise`` is added after the motion, as a fraction of
    the brighter tissue. ``parallel`` images with two coils and twofold GRAPPA. ``order`` is how k-space is
    filled: in ``planes``, ``spokes``, ``half-spokes`` or ``golden`` half-spokes.

    >>> still = Scan(np.ones((8, 32, 8), np.float32), np.eye(4))
    >>> simulate(still, severity="mild", seed=3).shape
    (8, 32, 8)
    """
    if pattern not in PATTERNS:
        raise MRMotionError(f"Unknown pattern {pattern!r}: choose from {', '.join(PATTERNS)}.")
    if order not in ORDERS:
        raise MRMotionError(f"Unknown order {order!r}: choose from {', '.join(ORDERS)}.")
    if axis not in AXES:
        raise MRMotionError(f"Unknown axis {axis!r}: choose 0, 1 or 2.")
    size = SEVERITIES.get(severity) if isinstance(severity, str) else severity
    if size is None or not 0 <= size <= 45:
        raise MRMotionError(
            f"Unknown severity {severity!r}: give {', '.join(SEVERITIES)} or 0 to 45 degrees."
        )
    if not 0 <= noise <= 1 or seed < 0:
        raise MRMotionError("The noise must be a fraction from 0 to 1, and the seed must not be negative.")

    rng = np.random.default_rng(seed)
    upright = to_ras(scan)
    black, upright = np.float32(black_level(upright)), from_black(upright)
    # Even sizes keep the skipped planes regular where the spectrum wraps.
    padding = [(0, 2 * fft.next_fast_len((n + 1) // 2) - n) for n in upright.shape]
    image, spacing = np.pad(upright.voxels.astype(np.float32), padding), upright.spacing

    coarse = image[::4, ::4, ::4]
    tissue = coarse >= coarse.mean()
    centre = (4 * np.argwhere(tissue).mean(axis=0) - np.array(image.shape) / 2) * spacing
    trajectory = random_trajectory(rng, pattern=pattern, size=size, brain_centre=centre)
    protocol = random_protocol(rng, axes=AXES[axis], parallel=parallel, order=order)
    moved = acquire(with_phase(rng, image, spacing), spacing, trajectory, protocol)
    moved += np.float32(noise * np.percentile(coarse[tissue], 75)) * thermal_noise(rng, image.shape, spacing)

    voxels = np.abs(moved)[tuple(slice(n) for n in upright.shape)]
    return orient_like(upright.with_voxels(voxels + black), scan)
