"""How a head moves during a scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

SAMPLES = 1024
TIME = np.linspace(0, 1, SAMPLES)

# A lying head mostly pitches, and slides along the bore. Order: pitch, roll, yaw, right, front, up.
NOD_SPREAD = np.array([0.0, 0.12, 0.12, 0.06, 0.15, 0.3])
SHIFT_SPREAD = np.array([0.6, 0.35, 0.45, 0.3, 0.3, 0.5])


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Rigid poses at even times from the first shot to the last.

    Each row of ``poses`` is a rotation vector in degrees, then a translation in millimetres, along
    right, front and up. ``pivot`` is the centre of rotation, in millimetres from the image's centre.

    >>> Trajectory(np.array([[0.0] * 6, [0, 0, 0, 2, 0, 0]]), np.zeros(3)).at(np.array([0.5]))[1].tolist()
    [[1.0, 0.0, 0.0]]
    """

    poses: np.ndarray
    pivot: np.ndarray

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rotation matrices and offsets of the map r -> R r + offset, at fractions of the scan's length."""
        known = np.linspace(0, 1, len(self.poses))
        poses = np.stack([np.interp(times.ravel(), known, track) for track in self.poses.T], axis=1)
        rotations = Rotation.from_rotvec(poses[:, :3], degrees=True).as_matrix()
        offsets = poses[:, 3:] + self.pivot - rotations @ self.pivot
        return rotations.reshape(*times.shape, 3, 3), offsets.reshape(*times.shape, 3)

    def centred(self) -> "Trajectory":
        """The same motion, about the pose in which the image will appear.

        That is the pose held longest around mid-scan, when the planes that place the edges are acquired.
        """
        weights = 1 / (1 + ((np.linspace(0, 1, len(self.poses)) - 0.5) / 0.17) ** 2)
        usual = [np.quantile(track, 0.5, weights=weights, method="inverted_cdf") for track in self.poses.T]
        return Trajectory(self.poses - usual, self.pivot)


def _jump(start: float, length: float) -> np.ndarray:
    """A smooth rise from 0 to 1, as a column."""
    return (1 - np.cos(np.pi * np.clip((TIME - start) / length, 0, 1)))[:, None] / 2


def _wander(rng: np.random.Generator, smoothness: float) -> np.ndarray:
    track = gaussian_filter1d(rng.normal(size=(SAMPLES, 6)), smoothness, axis=0)
    return SHIFT_SPREAD * (track - track.mean(axis=0)) / track.std(axis=0)


def drift(rng: np.random.Generator) -> np.ndarray:
    """Sinking slowly into the cushion."""
    return 1.6 * (TIME[:, None] * rng.normal(size=6) * SHIFT_SPREAD + 0.25 * _wander(rng, 60))


def nods(rng: np.random.Generator) -> np.ndarray:
    """Three to ten nods of a few seconds each, after which the head settles, not quite where it began."""
    count = rng.integers(3, 11)
    starts = (np.arange(count) + rng.uniform(0.1, 0.9) + rng.normal(size=count) * rng.uniform(0, 0.3)) / count
    habit = np.array([rng.choice([-1, 1]), 0, 0, 0, 0, 0]) + rng.normal(size=6) * NOD_SPREAD
    length, slack, settling = rng.uniform(0.008, 0.04), rng.uniform(0, 0.15), rng.uniform(0, 0.35)
    poses, rest = 0.1 * drift(rng), np.zeros(6)
    for start in starts:
        peak = habit * rng.uniform(0.6, 1.4) + rng.normal(size=6) * NOD_SPREAD / 2
        after = 0.5 * rest + slack * (rng.normal() * habit + rng.normal(size=6) * SHIFT_SPREAD / 2)
        turn = length * rng.uniform(0.2, 0.6)
        back = start + length - turn
        returned = (1 - settling) * _jump(back, turn) + settling * _jump(back, 3 * length)
        poses += (peak - rest) * _jump(start, turn) + (after - peak) * returned
        rest = after
    return poses


def steps(rng: np.random.Generator) -> np.ndarray:
    """One to four sudden changes of pose."""
    starts = rng.uniform(0.08, 0.92, size=rng.integers(1, 5))
    return 1.2 * np.sum([rng.normal(size=6) * SHIFT_SPREAD * _jump(t, 0.003) for t in starts], axis=0)


def tremor(rng: np.random.Generator) -> np.ndarray:
    """A restless head, whose pose differs from each shot to the next, in bouts."""
    bouts = np.exp(rng.uniform(0, 1.5) * _wander(rng, 40)[:, :1])
    return 0.09 * _wander(rng, rng.uniform(1, 8)) * bouts


def mixed(rng: np.random.Generator) -> np.ndarray:
    """All of the above at once."""
    shares = np.sqrt(rng.dirichlet(np.ones(4)))
    return np.tensordot(shares, [motion(rng) for motion in (nods, steps, drift, tremor)], axes=1)


PATTERNS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    motion.__name__: motion for motion in (nods, steps, drift, tremor, mixed)
}


def random_trajectory(
    rng: np.random.Generator, *, pattern: str, size: float, brain_centre: np.ndarray
) -> Trajectory:
    """A motion about the neck, whose ``size`` is the depth in degrees of a nod that does like damage.

    ``brain_centre`` is in millimetres from the image's centre.
    """
    neck = brain_centre + rng.uniform([-5, -60, -80], [5, 0, -10])
    return Trajectory(size * PATTERNS[pattern](rng), neck).centred()
