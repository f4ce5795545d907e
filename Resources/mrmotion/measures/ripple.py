"""The ripple of a brain: what is left of it when its edges are discounted.

Anatomy is made of flat tissues and sharp edges, and motion lays faint waves over both. The total-variation
force, the divergence of the gradient's direction, is blind to how high an edge is and keen on faint waves,
so its spectrum shows the k-space planes that motion spoiled.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from mrmotion.errors import MRMotionError
from mrmotion.scans.geometry import bounding_box, fourier_resize
from mrmotion.scans.head import Head

# Voxels under FINEST mm are brought to 1 mm: motion's ripples are coarser, and the rest is mostly noise.
FINEST = 0.85
# A gradient under this fraction of white matter per voxel counts as flat.
FLAT = 0.02
# Resampling leaves its own stripes past so many cycles a voxel.
ALIASED = 0.46
# The far side of k-space is the near side's conjugate: these signs take `Ripple.products` there.
CONJUGATE = np.array([1, 1, 1, -1, 1])


@dataclass(frozen=True, eq=False)
class Ripple:
    """The box round the brain, on a working grid whose voxel sides are ``spacing`` mm.

    ``image`` has white matter near 1. ``force`` is zero outside ``inside``, the brain less its rim. Voxel
    ``i`` of this grid is voxel ``corner + i * step`` of the head's scan.
    """

    image: np.ndarray
    force: np.ndarray
    inside: np.ndarray
    spacing: np.ndarray
    corner: np.ndarray
    step: np.ndarray

    @cached_property
    def padded(self) -> tuple[int, ...]:
        return tuple(fft.next_fast_len(side, real=True) for side in self.force.shape)

    @cached_property
    def frequencies(self) -> tuple[np.ndarray, ...]:
        """Cycles per millimetre along each axis of `spectrum`, shaped to broadcast."""
        kinds = (fft.fftfreq, fft.fftfreq, fft.rfftfreq)
        axes = (
            kind(n, d).astype(np.float32) for kind, n, d in zip(kinds, self.padded, self.spacing, strict=True)
        )
        return tuple(np.meshgrid(*axes, indexing="ij", sparse=True))

    def transform(self, values: np.ndarray) -> np.ndarray:
        """A half spectrum, scaled so that its mean power is the values' mean square inside."""
        return fft.rfftn(values, self.padded) / np.float32(np.sqrt(np.count_nonzero(self.inside)))

    @cached_property
    def spectrum(self) -> np.ndarray:
        return self.transform(self.force)

    @cached_property
    def power(self) -> np.ndarray:
        return self.spectrum.real**2 + self.spectrum.imag**2

    @cached_property
    def products(self) -> np.ndarray:
        """Five values for each term of the half spectrum, to be summed over parts of k-space.

        They are the ripple's power, that of the anatomy's curvature, the two parts of their product, and 1.
        """
        anatomy = self.transform(self._curvature())
        product = anatomy.conj() * self.spectrum
        terms = [self.power, anatomy.real**2 + anatomy.imag**2, product.real, product.imag]
        return np.stack([*terms, np.ones_like(self.power)], axis=-1)

    def _curvature(self) -> np.ndarray:
        """The force as it would be if edges were not discounted. The rim is outside, so nothing wraps."""
        image = self.image.ravel()
        curvature = 6 * image
        for step in np.cumprod([1, *self.image.shape[:0:-1]]):
            curvature[step:] -= image[:-step]
            curvature[:-step] -= image[step:]
        return curvature.reshape(self.inside.shape) * self.inside


def find_ripple(head: Head) -> Ripple:
    spacing = head.scan.spacing
    box = bounding_box(head.mask, 2)
    image, mask = head.scan.voxels[box] / np.float32(head.white_matter), head.mask[box]
    shape = np.where(spacing < FINEST, np.maximum(np.rint(image.shape * spacing), 2), image.shape).astype(int)
    step = image.shape / shape
    if (step != 1).any():
        image = fourier_resize(image, shape)
        mask = mask[
            np.ix_(*((np.arange(n) * by + 0.49).astype(int) for n, by in zip(shape, step, strict=True)))
        ]
    # A stripped scan's cut edge, and a mask's own, must not count.
    inside = erode(erode(mask & (image > 0.02)))
    if not inside.any():
        raise MRMotionError(
            "The brain is too thin or too dark to measure. Check the scan, and the mask if you gave one."
        )
    force = _total_variation_force(image)
    force *= inside
    return Ripple(image, force, inside, spacing * step, np.array([side.start for side in box]), step)


def erode(mask: np.ndarray) -> np.ndarray:
    """Peel off the voxels with a face outside the mask or the array."""
    result = np.zeros_like(mask)
    core = result[1:-1, 1:-1, 1:-1]
    core[...] = mask[1:-1, 1:-1, 1:-1]
    for axis in range(3):
        for side in (slice(2, None), slice(None, -2)):
            core &= mask[tuple(side if each == axis else slice(1, -1) for each in range(3))]
    return result


def _total_variation_force(image: np.ndarray) -> np.ndarray:
    """Each voxel's gradient size counts both its neighbours on an axis, so flipping changes nothing."""
    rises = [np.diff(image, axis=axis) for axis in range(3)]
    size = np.full(image.shape, 2 * FLAT**2, np.float32)
    sides = [
        ((slice(None),) * axis + (slice(None, -1),), (slice(None),) * axis + (slice(1, None),))
        for axis in range(3)
    ]
    for rise, (low, high) in zip(rises, sides, strict=True):
        square = rise * rise
        size[low] += square
        size[high] += square
    force = np.zeros_like(size)
    for rise, (low, high) in zip(rises, sides, strict=True):
        mean = size[low] + size[high]
        rise /= np.sqrt(mean, out=mean)
        force[low] -= rise
        force[high] += rise
    force *= 2
    return force
