"""Dots: spots that are rounded off on every side, as a small lesion is and the crest of a ripple is not."""

import numpy as np

from mrmotion.scans.geometry import smooth

_CUBE = np.argwhere(np.ones((7, 7, 7))) - 3
SHELL = _CUBE[np.abs(np.linalg.norm(_CUBE, axis=1) - 2.85) < 0.35]
NEIGHBOURS = _CUBE[np.abs(_CUBE).max(axis=1) <= 1]
BRIGHT, DARK = 1, -1


class Dots:
    """The dots of an image in which white matter is near 1.

    A dot's height is how far it stands out from nine tenths of a shell round it: about 0.06 for a lesion of
    2 mm and 10%. Places are flat indices, and lie at least four voxels inside the image.
    """

    def __init__(self, image: np.ndarray) -> None:
        self.image = smooth(image, 0.7)
        steps = [image.shape[1] * image.shape[2], image.shape[2], 1]
        self._shell, self._neighbours = SHELL @ steps, NEIGHBOURS @ steps

    def find(self, inside: np.ndarray, least: float) -> dict[int, np.ndarray]:
        """The places of the `BRIGHT` and of the `DARK` ones over a height."""
        detail, found = (self.image - smooth(self.image, 2.0)).ravel(), {}
        plain = np.flatnonzero(inside.ravel() & (np.abs(detail) > 0.6 * least))
        for sign in (BRIGHT, DARK):
            places = plain[sign * detail[plain] > 0]
            for step in self._neighbours:
                places = places[sign * (detail[places] - detail[places + step]) >= 0]
            found[sign] = places[self.heights(places, sign) > least]
        return found

    def heights(self, places: np.ndarray, sign: int) -> np.ndarray:
        rises = sign * (self.image.take(places)[:, None] - self.image.take(places[:, None] + self._shell))
        return np.asarray(np.percentile(rises, 10, axis=1))

    def highest_near(self, places: np.ndarray, sign: int) -> np.ndarray:
        """The greatest height within a voxel of each place."""
        return np.asarray(np.max([self.heights(places + step, sign) for step in self._neighbours], axis=0))
