"""The grid that the network works on."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.spectra import LONGEST_LINE
from mrmotion.scans.geometry import bounding_box, fourier_resize, window
from mrmotion.scans.head import Head

# Millimetres kept round the brain, along the lines and across them. The scalp's ringing is the brain's
# artifact.
MARGINS = np.array([26.0, 14.0, 14.0])
# Voxels under FINEST mm are worked on at COARSENED mm. The finer detail is passed through untouched.
FINEST, COARSENED = 0.79, 0.9
FADE = 6
LEAST_SLOPE = np.tan(np.radians(1.0))


class Frame:
    """A box round the brain, shaped (y, x, z), in which the phase-encode direction runs exactly along y.

    A scan that was resampled has that direction at a tilt. Each slice across y is then slid sideways by a
    phase ramp, which unlike a rotation by interpolation loses nothing. Only the change goes back to the
    scan's grid. ``to_mm`` takes a step in this frame's voxels to one in millimetres.
    """

    def __init__(
        self, head: Head, direction: Sequence[float], inference: Inference, *, multiple: int
    ) -> None:
        pointing = np.array(direction if inference.untilt else (0.0, 1.0, 0.0))
        axis = int(np.abs(pointing).argmax())
        self._axes = [axis, *(other for other in range(3) if other != axis)]
        self._shape = head.mask.shape
        spacing, pointing = head.scan.spacing[self._axes], pointing[self._axes]
        tilts = pointing[1:] / pointing[0]
        tilts[np.abs(tilts) < LEAST_SLOPE] = 0

        low, high = _corners(head.mask.transpose(self._axes))
        wanted = np.where(spacing < FINEST, COARSENED, spacing)
        if inference.voxel_size:
            wanted[:] = inference.voxel_size
        wanted[0] = max(wanted[0], (high - low)[0] * spacing[0] / (LONGEST_LINE - 2 * FADE))
        reach = MARGINS + np.r_[0, np.abs(tilts)] * ((high - low)[0] * spacing[0] / 2 + MARGINS[0])
        sides = _round_up(((high - low) * spacing + 2 * reach) / wanted, multiple)
        sides[0] = min(sides[0], LONGEST_LINE)
        self._sides = sides
        self._native_sides = np.rint(sides * wanted / spacing).astype(int)
        self._native_start = (low + high - self._native_sides) // 2
        self._slopes = tilts * wanted[0] / wanted[1:]
        self.to_mm = np.diag(wanted)
        self.to_mm[1:, 0] = tilts * wanted[0]

        brain = self._straightened(head.mask) > 0.5
        low, high = _corners(brain)
        self.shape = np.minimum(_round_up(high - low + 2 * MARGINS / wanted, multiple), sides)
        self._start = (low + high - self.shape) // 2
        self.brain = window(brain, self._start, self.shape)

    def enter(self, voxels: np.ndarray) -> np.ndarray:
        """Values on the head's grid, in this frame."""
        return window(self._straightened(voxels), self._start, self.shape)

    def leave(self, change: np.ndarray) -> np.ndarray:
        """A change in this frame, on the head's grid, fading to nothing at the frame's faces."""
        for axis, side in enumerate(change.shape):
            fade = np.minimum(np.minimum(np.arange(side), np.arange(side)[::-1]) / FADE, 1).astype(np.float32)
            change = change * np.expand_dims(fade, tuple(other for other in range(3) if other != axis))
        change = _shear(window(change, -self._start, self._sides), -self._slopes)
        change = fourier_resize(change, self._native_sides)
        shape = [self._shape[axis] for axis in self._axes]
        return window(change, -self._native_start, shape).transpose(*np.argsort(self._axes))

    def _straightened(self, voxels: np.ndarray) -> np.ndarray:
        box = window(voxels.transpose(self._axes), self._native_start, self._native_sides)
        return _shear(fourier_resize(box.astype(np.float32, copy=False), self._sides), self._slopes)


def _corners(mask: np.ndarray) -> np.ndarray:
    return np.array([(side.start, side.stop) for side in bounding_box(mask)]).T


def _round_up(sides: np.ndarray, multiple: int) -> np.ndarray:
    return (np.ceil(sides / multiple - 1e-6) * multiple).astype(int)


def _shear(volume: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Slide the slices so that a line climbing ``slopes`` voxels for each step along y comes to lie level."""
    along = np.arange(len(volume)) - (len(volume) - 1) / 2
    for axis, slope in enumerate(slopes, start=1):
        if slope:
            side = volume.shape[axis]
            ramp = np.exp(2j * np.pi * slope * np.outer(along, fft.rfftfreq(side))).astype(np.complex64)
            volume = fft.irfft(fft.rfft(volume, axis=axis) * np.expand_dims(ramp, 3 - axis), side, axis=axis)
    return volume
