"""Many heads from few: a random slab of one, at another size and contrast, with lesions painted in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.restoration import denoise_nl_means

from mrmotion.measures.noise import grain
from mrmotion.scans.geometry import apply_per_axis, bounding_box
from mrmotion.scans.head import Head
from mrmotion.simulation.fields import smooth_field
from mrmotion.training.lesions import random_lesions


@dataclass(frozen=True, eq=False)
class Slab:
    """Part of a head in RAS axis order, white matter near 1.

    ``fat`` is each voxel's share of fat, ``lesions`` is what painting added to the image, and
    ``brain_centre`` is in millimetres from the slab's centre.
    """

    image: np.ndarray
    brain: np.ndarray
    fat: np.ndarray
    lesions: np.ndarray
    spacing: np.ndarray
    brain_centre: np.ndarray


class Anatomy:
    """One still head, held compactly, to cut slabs from."""

    def __init__(self, head: Head) -> None:
        box = bounding_box(head.mask, np.ceil(40 / head.scan.spacing).astype(int))
        self.image = (head.scan.voxels[box] / head.white_matter).astype(np.float32)
        self.brain = head.mask[box]
        core = bounding_box(self.brain, 8)
        self.grainy = self.image.astype(np.float16)
        self.image[core] = _quieter(self.image[core], self.brain[core])
        self.spacing = head.scan.spacing
        self.points = 4 * np.argwhere(self.brain[::4, ::4, ::4])

    @property
    def coarse(self) -> bool:
        return bool(self.spacing.min() > 1.5)

    def slab(
        self,
        rng: np.random.Generator,
        shape: np.ndarray,
        spacing: np.ndarray,
        *,
        whole_axis: int | list[int],
        grainy: bool,
        diverse: bool = False,
    ) -> Slab:
        """A slab round a random point of the brain, which spans the head along ``whole_axis``.

        A ``grainy`` one keeps the head's own noise, and with it the finest anatomy. ``diverse`` is for
        `random_lesions`.
        """
        middle = self.points.mean(axis=0)
        centre = middle + 0.85 * (rng.choice(self.points) - middle) + rng.random(3)
        centre[whole_axis] = middle[whole_axis] + rng.normal(size=np.shape(whole_axis) or None) * 5
        steps = spacing / self.spacing * rng.uniform(0.93, 1.15) * rng.uniform(0.95, 1.05, 3)
        steps[0] *= rng.choice([-1, 1])
        positions = [
            c + step * (np.arange(n) - n / 2) for c, step, n in zip(centre, steps, shape, strict=True)
        ]

        box = tuple(slice(max(int(p.min()) - 6, 0), int(p.max()) + 7) for p in positions)
        image, brain = (self.grainy if grainy else self.image)[box], self.brain[box]
        offsets = [
            p[:, None] - side.start - np.arange(n)
            for p, side, n in zip(positions, box, image.shape, strict=True)
        ]
        sharpness = rng.uniform(0, 0.35) * (rng.random() < 0.5)
        weights = [
            lanczos(offset, max(abs(step), 1), sharpness) for offset, step in zip(offsets, steps, strict=True)
        ]
        brain = (
            apply_per_axis(brain, [np.maximum(1 - np.abs(offset), 0).astype("f4") for offset in offsets])
            > 0.5
        )
        image = np.abs(apply_per_axis(image, weights))
        fat = np.clip(image - 0.5, 0, 1.2) * (ndimage.uniform_filter(brain.astype(np.float32), 7) < 0.01)
        image = _vary_contrast(rng, image, fat, spacing)
        lesions = random_lesions(rng, image, brain, spacing, diverse)
        image += lesions
        return Slab(
            image, brain, np.minimum(2 * fat, 1), lesions, spacing, (middle - centre) / steps * spacing
        )


def random_anatomy(rng: np.random.Generator, anatomies: Sequence[Anatomy], coarse_share: float) -> Anatomy:
    """The coarse heads together get a share of the draws, however many they are."""
    coarse = np.array([anatomy.coarse for anatomy in anatomies])
    chances = np.where(coarse, coarse_share, 1 - coarse_share) / np.bincount(coarse)[coarse.astype(int)]
    return anatomies[rng.choice(len(anatomies), p=chances / chances.sum())]


def _quieter(image: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """Most of a head's own noise removed. In the targets, it would pass grain off as anatomy."""
    noise = grain(image, brain, 1.0)
    return 0.15 * image + 0.85 * denoise_nl_means(image, patch_size=3, patch_distance=2, h=1.3 * noise)


def lanczos(offsets: np.ndarray, width: float, sharpness: float) -> np.ndarray:
    """Weights that resample without blurring, and with ``sharpness`` undo the blur of past resamplings."""

    def kernel(shift: int) -> np.ndarray:
        distance = (offsets + shift) / width
        return np.sinc(distance) * np.sinc(distance / 5) * (np.abs(distance) < 5) / width

    return (kernel(0) + sharpness / 2 * (2 * kernel(0) - kernel(-1) - kernel(1))).round(6).astype(np.float32)


def _vary_contrast(
    rng: np.random.Generator, image: np.ndarray, fat: np.ndarray, spacing: np.ndarray
) -> np.ndarray:
    """Another contrast and bias field, and often the bright fat that 8-bit files have clipped."""
    image = np.where(image < 1, image ** np.float32(np.exp(rng.normal() * 0.25)), image)
    image += np.float32(rng.uniform(-0.3, 1.3)) * fat
    return image * np.exp(np.float32(rng.uniform(0, 0.15)) * smooth_field(rng, image.shape, spacing))
