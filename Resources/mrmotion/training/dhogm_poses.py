"""A strip of a head, imaged once in each of several poses.

Any motion among those poses is then a choice of pose for each line of k-space, and costs one short FFT.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from mrmotion.dhogm.error_filter import COLUMNS
from mrmotion.measures.ripple import erode
from mrmotion.scans.geometry import apply_per_axis
from mrmotion.simulation.trajectory import NOD_SPREAD, SHIFT_SPREAD
from mrmotion.training.anatomy import Anatomy, Slab
from mrmotion.training.dhogm_disease import sicken
from mrmotion.training.dhogm_scanners import random_filter

# The poses lie along one curve through the still pose, at about these many degrees or millimetres.
STOPS = np.array([-6.5, -3.5, -1.8, -0.7, 0, 0.7, 1.8, 3.5, 6.5])
WIDTH = COLUMNS + 4
# The slab's voxels, across the slices and across the strip, leave room for the head to move.
ROOM = (17, WIDTH + 12)


@dataclass(frozen=True, eq=False)
class Poses:
    """``spectra`` is (pose, line of k-space, slice, column), and ``inside`` the brain as (row, column).

    ``side`` is the rows' spacing in mm. The slices are already blurred by ``blur`` voxels across.
    """

    spectra: np.ndarray
    inside: np.ndarray
    side: float
    blur: float


def random_poses(rng: np.random.Generator, anatomy: Anatomy) -> Poses:
    """A strip along any axis, of the head at another size and age, in other voxels."""
    slow = int(rng.choice(3, p=[0.27, 0.46, 0.27]))
    normal, across = rng.permutation([axis for axis in range(3) if axis != slow]).tolist()
    axes, (spacing, zoom) = [normal, slow, across], _voxels(rng, anatomy)
    shape = np.array([ROOM[0], 208 if (spacing * zoom)[slow] < 1.5 else 144, ROOM[1]])
    slab = anatomy.slab(
        rng, shape[np.argsort(axes)], spacing * zoom, whole_axis=slow, grainy=rng.random() < 0.6
    )
    slab = replace(slab, spacing=spacing, brain_centre=slab.brain_centre / zoom)

    image, brain = (np.ascontiguousarray(each.transpose(axes)) for each in (slab.image, slab.brain))
    image = sicken(rng, image, brain)
    if rng.random() < 0.15:
        image *= brain
    blur = rng.uniform(0.4, 1.1) / spacing.mean() if rng.random() < 0.2 else 0.0
    image = np.tensordot(random_filter(rng, len(image), spacing[normal], blur), image, 1)

    strip = np.s_[ROOM[0] // 2 - 1 : ROOM[0] // 2 + 2, :, (ROOM[1] - WIDTH) // 2 : (ROOM[1] + WIDTH) // 2]
    views = _views(rng, image, strip, slab, axes)
    for _ in range(rng.integers(1, 4)):
        brain = erode(brain)
    return Poses(fft.fft(views.transpose(0, 2, 1, 3), axis=1), brain[strip][1], float(spacing[slow]), blur)


def _voxels(rng: np.random.Generator, anatomy: Anatomy) -> tuple[np.ndarray, float]:
    """A voxel's sides, and how many times smaller than life the head is made."""
    if anatomy.coarse:
        # Shrunk, coarse heads lend their many anatomies to finer voxels.
        side = min(rng.uniform(1, 2.6), 2)
        return np.full(3, side), rng.uniform(1, 2 / side + 1e-6) * rng.uniform(0.9, 1.02)
    spacing, kind = np.full(3, rng.uniform(0.85, 1.1)), rng.random()
    if kind < 0.2:
        spacing[rng.integers(3)] = 1 + rng.random() ** 2
    elif kind < 0.32:
        spacing *= rng.uniform(1.1, 1.9)
    return spacing, rng.uniform(0.88, 1.25)


def _views(
    rng: np.random.Generator, image: np.ndarray, strip: tuple[slice, ...], slab: Slab, axes: list[int]
) -> np.ndarray:
    """The strip in each pose: (pose, slice, row, column)."""
    mappings = random_curve(rng, slab.brain_centre, axes)
    # A scanner does not blur as interpolation does, but other simulators leave that in.
    views = posed(sharpened(image, 0.11 * (rng.random() < 0.8)), slab.spacing[axes], mappings, strip)
    views[len(STOPS) // 2] = image[strip]
    return views


def sharpened(image: np.ndarray, amount: float) -> np.ndarray:
    """An ``amount`` of 0.11 makes up for most of the blur of a linear interpolation."""
    kernel = [-amount, 1 + 2 * amount, -amount]
    return apply_per_axis(image, [ndimage.convolve1d(np.eye(n, dtype="f4"), kernel) for n in image.shape])


def posed(
    image: np.ndarray, spacing: np.ndarray, mappings: np.ndarray, part: tuple[slice, ...] = np.s_[:, :, :]
) -> np.ndarray:
    """``part`` of an image, read linearly through each 3x4 mapping of millimetres from its centre."""
    # grid_sample takes each axis from -1 to 1, and the last axis first.
    reach = (np.array(image.shape) - 1) / 2 * spacing
    mappings = (mappings * np.append(reach, 1) / reach[:, None])[:, ::-1].astype(np.float32)
    lines = [np.linspace(-1, 1, n, dtype=np.float32)[side] for n, side in zip(image.shape, part, strict=True)]
    points = np.stack(np.broadcast_arrays(*np.ix_(*lines), np.float32(1)), axis=-1)
    grid = torch.from_numpy(points.reshape(-1, 4) @ mappings.transpose(0, 2, 1))
    volume = torch.from_numpy(np.ascontiguousarray(image, np.float32))[None, None]
    views = torch.nn.functional.grid_sample(
        volume, grid[None, None], padding_mode="reflection", align_corners=True
    )
    return views.numpy().reshape(len(mappings), *points.shape[:3])


def random_curve(rng: np.random.Generator, brain_centre: np.ndarray, axes: list[int]) -> np.ndarray:
    """The mappings of a nod, a slide or any movement at each of the `STOPS`, in the order of ``axes``."""
    heading, bend = rng.normal(size=(2, 6)) * SHIFT_SPREAD
    kind = rng.random()
    if kind < 0.4:
        heading = np.eye(6)[0] + rng.normal(size=6) * NOD_SPREAD
    elif kind < 0.55:
        heading[:3] = bend[:3] = 0
    poses = np.outer(STOPS, heading / np.linalg.norm(heading)) + np.outer(np.abs(STOPS), bend) * rng.uniform(
        0, 0.5
    )
    pivot = brain_centre + rng.uniform([-5, -60, -80], [5, 0, -10]) * (rng.random() < 0.7)
    turns = Rotation.from_rotvec(poses[:, :3], degrees=True).as_matrix()
    offsets = poses[:, 3:] + pivot - turns @ pivot
    return np.concatenate([turns[:, axes][:, :, axes], offsets[:, axes, None]], axis=2)
