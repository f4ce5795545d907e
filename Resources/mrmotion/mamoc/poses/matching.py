"""Rigid registration within a band of k-space planes, from any starting pose.

A motion is a 4x4 matrix on voxel positions (y, x, z), counted from the image's centre. A moved image takes,
at each voxel, the value found where the motion sends that voxel.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import fft, ndimage, optimize
from scipy.spatial.transform import Rotation

from mrmotion.mamoc.poses.texture import Texture

# The turns tried, as rotation vectors in degrees.
_GRID = np.array(list(product(np.arange(-21, 21.1, 1.75), repeat=3)))
TURNS = _GRID[np.linalg.norm(_GRID, axis=1) < 22]
# Within this many voxels across the lines, anatomy resembles itself.
NEAR = 3.0


@dataclass(frozen=True, eq=False)
class Match:
    """Motions that lay ``moving`` on ``fixed``. ``to_mm`` takes a step in voxels to one in millimetres."""

    moving: Texture
    fixed: Texture
    to_mm: np.ndarray

    def correlation(self, indices: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """The complex correlation over some samples of the spectrum: (..., sample, 3) to (...)."""
        return self._terms(indices, motion).mean(axis=-1)

    def ranked(self, planes: np.ndarray, turns: np.ndarray, *, speckles: int) -> np.ndarray:
        """The ``turns``, led by those that lay bright speckles on bright ones. No shift moves speckle."""
        bright, origin = self.moving.brightest(planes, speckles), self.moving.origin
        sizes = np.abs(self.fixed.values).clip(max=2.5)
        if self.fixed is self.moving:
            # A speckle is a few samples wide, and under a small turn would otherwise meet itself.
            usual = sizes[tuple((bright + 3).T)].mean()
            for near in (tuple((bright + step).T) for step in product(range(-2, 3), repeat=3)):
                sizes[near] -= sizes[near].mean() - usual
        steps, start = (bright - origin).T.astype("f4"), origin.astype("f4") + 0.5
        scores = []
        for some in np.array_split(self._on_spectrum(self._in_voxels(turns)).astype("f4"), len(turns) // 64):
            places = [(some[..., axis] @ steps + start[axis]).astype(np.intp) for axis in range(3)]
            scores.append(sizes.take(np.ravel_multi_index(places, sizes.shape, mode="clip")).sum(axis=1))
        return turns[np.argsort(-np.concatenate(scores))]

    def refined(self, planes: np.ndarray, motion: np.ndarray, *, in_phase: bool) -> np.ndarray:
        """The best motion nearby. Unless ``in_phase``, the shift along the lines is left loose."""
        bright = self.moving.brightest(planes, 2500)

        def nudged(values: np.ndarray) -> np.ndarray:
            return _motion(self._in_voxels(values[:3]), values[3:]) @ motion

        def mismatch(values: np.ndarray) -> float:
            correlation = self.correlation(bright, nudged(values))
            return -10 * float(correlation.real if in_phase else abs(correlation))

        options = {"eps": 0.02, "maxiter": 10, "ftol": 1e-3}
        return nudged(optimize.minimize(mismatch, np.zeros(6), method="L-BFGS-B", options=options).x)

    def phased(self, planes: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """The motion with its shift along the lines put right, by the slope of the planes' phases."""
        length = self.moving.sides[0]
        fits = np.zeros(8 * length, complex)
        fits[planes] = self.correlation(self.moving.samples(planes), motion)
        shift = fft.fftfreq(len(fits), 1 / length)[fft.ifft(fits).real.argmax()]
        return self.refined(planes, _motion(np.eye(3), np.array([shift, 0, 0])) @ motion, in_phase=True)

    def shifted(self, planes: np.ndarray, degrees: np.ndarray) -> tuple[float, np.ndarray]:
        """The best correlation that any shift gives after a turn, and that rough motion."""
        turn, disc = self._in_voxels(degrees), self.moving.disc
        terms = np.zeros((2 * len(planes), *disc.shape), np.complex64)
        terms[: len(planes), disc] = self._terms(self.moving.samples(planes), _motion(turn, np.zeros(3)))
        fits = np.abs(fft.ifftn(terms, norm="forward")) / (len(planes) * disc.sum())
        shifts = [fft.fftfreq(n, 1 / side) for n, side in zip(fits.shape, self.moving.sides, strict=True)]
        if self.fixed is self.moving:
            fits *= np.hypot(*np.ix_(*shifts[1:])) > NEAR - 0.5 * np.linalg.norm(degrees)
        best = np.unravel_index(fits.argmax(), fits.shape)
        return float(fits.max()), _motion(turn, np.array(list(map(np.take, shifts, best))))

    def _terms(self, indices: np.ndarray, motion: np.ndarray) -> np.ndarray:
        steps = indices - self.moving.origin
        places = np.moveaxis(steps @ self._on_spectrum(motion[:3, :3]) + self.moving.origin, -1, 0)
        own = self.moving.values[tuple(np.moveaxis(indices, -1, 0))]
        theirs = ndimage.map_coordinates(self.fixed.values, places, order=1)
        powers = [np.mean(np.abs(each) ** 2, axis=-1, keepdims=True) for each in (own, theirs)]
        ramp = np.exp(2j * np.pi * (steps / self.moving.sides) @ motion[:3, 3])
        return own * theirs.conj() * ramp / np.sqrt(powers[0] * powers[1] + 1e-12)

    def _in_voxels(self, degrees: np.ndarray) -> np.ndarray:
        turns = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        return np.linalg.inv(self.to_mm) @ turns @ self.to_mm

    def _on_spectrum(self, turns: np.ndarray) -> np.ndarray:
        """Turns of the image, as they act on rows of the spectrum's indices."""
        return turns / self.moving.sides[:, None] * self.moving.sides


def _motion(turn: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return np.block([[turn, shift[:, None]], [np.zeros(3), 1]])
