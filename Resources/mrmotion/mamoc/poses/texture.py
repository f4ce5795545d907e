"""The brain's fine pattern in k-space, in which a moved copy of the brain can be recognised."""

import numpy as np
from scipy import fft

from mrmotion.scans.geometry import smooth

# Finer detail across the lines than this many cycles a voxel is mostly noise.
FINEST = 0.25


class Texture:
    """A spectrum evened out in space and in frequency, so that anatomy resembles nothing but itself.

    ``values`` is (plane, x, z): the planes run from zero frequency up, and the other two are centred.
    """

    def __init__(self, image: np.ndarray, brain: np.ndarray) -> None:
        detail = image - smooth(image, 0.8)
        detail *= smooth(brain, 2) ** 4 / (smooth(np.abs(detail), 5) + 0.003)
        self.sides = np.array(image.shape)
        self.origin = np.rint(self.sides * [0, 1.25 * FINEST, 1.25 * FINEST]).astype(int)
        kept = [np.arange(-reach, reach) for reach in self.origin[1:]]
        spectrum = fft.rfftn(fft.ifftshift(detail), axes=(1, 2, 0))[:, kept[0]][:, :, kept[1]]
        self.values = spectrum / (smooth(np.abs(spectrum), 6) + 1e-6)
        self.disc = np.hypot(*np.ix_(kept[0] / self.sides[1], kept[1] / self.sides[2])) < FINEST

    def brightest(self, planes: np.ndarray, count: int) -> np.ndarray:
        """The indices of the ``count`` strongest samples in some planes: (sample, 3)."""
        sizes = np.abs(self.values[planes]) * self.disc
        plane, *across = np.unravel_index(np.argpartition(-sizes, count, axis=None)[:count], sizes.shape)
        return np.stack([planes[plane], *across], axis=1)

    def samples(self, planes: np.ndarray) -> np.ndarray:
        """The indices of all samples in some planes: (plane, sample, 3)."""
        return np.stack(np.broadcast_arrays(planes[:, None], *np.nonzero(self.disc)), axis=-1)
