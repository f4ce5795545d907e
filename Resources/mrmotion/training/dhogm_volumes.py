"""Whole brains, moved or still and each from its own scanner, for the plane reader to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial.transform import Rotation

from mrmotion.measures.encoding import find_lines
from mrmotion.measures.planes import Planes, sum_planes
from mrmotion.measures.ripple import erode, find_ripple
from mrmotion.scans import Scan
from mrmotion.scans.geometry import apply_per_axis, bounding_box
from mrmotion.scans.head import Head
from mrmotion.simulation.acquisition import unit_phasor
from mrmotion.simulation.fields import smooth_field, unfolded_noise
from mrmotion.training.anatomy import Anatomy, random_anatomy
from mrmotion.training.dhogm_disease import sicken
from mrmotion.training.dhogm_poses import STOPS, Poses, posed, random_curve, sharpened
from mrmotion.training.dhogm_scanners import random_filter
from mrmotion.training.dhogm_strips import moved_spectrum, random_track, slice_error

# The brain and its scalp from right to left, back to front and foot to head, in mm.
EXTENT = np.array([160, 208, 160])
DRAWS = 20
STILL_SHARE = 0.35
COARSE_SHARE = 0.42
REST = len(STOPS) // 2


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A brain's ``planes``, the slow axis first, and the mean square error that each of its planes adds."""

    planes: Planes
    errors: np.ndarray


def spectra(anatomies: Sequence[Anatomy], rng: np.random.Generator) -> Iterator[Spectrum]:
    """An endless supply. Posing a head is the dear step, so each is imaged several times."""
    noise = rng.standard_normal((2**23, 2), np.float32).view(np.complex64)[:, 0]
    while True:
        poses, spacing = _posed_head(rng, random_anatomy(rng, anatomies, COARSE_SHARE))
        box = bounding_box(poses.inside, 3)
        brain, core = poses.inside[box], erode(erode(erode(poses.inside[box])))
        still = np.abs(fft.ifft(poses.spectra[REST], axis=0)[box])
        for _ in range(DRAWS if core.any() else 0):
            image, errors = still, np.zeros((1, len(still)))
            if rng.random() > STILL_SHARE:
                spectrum = moved_spectrum(rng, poses, random_track(rng), REST)
                image = np.abs(fft.ifft(spectrum, axis=0, overwrite_x=True)[box])
                errors = _error_lines(still, image, core)
            yield _measured(rng, _scanned(rng, image, spacing, noise), brain, spacing, errors)


def _posed_head(rng: np.random.Generator, anatomy: Anatomy) -> tuple[Poses, np.ndarray]:
    """Half of a head or more, with the slow axis first; and its voxel size."""
    slow = int(rng.choice(3, p=[0.25, 0.5, 0.25]))
    axes = [slow, *rng.permutation([axis for axis in range(3) if axis != slow])]
    spacing = _spacing(rng, anatomy)
    extent = EXTENT[axes] * [1.1, 1, rng.uniform(0.5, 1)]
    shape = 8 * np.rint(extent / spacing[axes] / 8).astype(int)
    # A child's head is smaller than any of these.
    zoom = rng.uniform(0.92, 1.08) if rng.random() < 0.8 else rng.uniform(1.08, 1.3)
    slab = anatomy.slab(
        rng, shape[np.argsort(axes)], spacing * zoom, whole_axis=[0, 1, 2], grainy=rng.random() < 0.55
    )
    image, brain, fat = (np.ascontiguousarray(a.transpose(axes)) for a in (slab.image, slab.brain, slab.fat))
    image, spacing = sicken(rng, image, brain), spacing[axes]
    if rng.random() < 0.15:
        image *= brain

    # The still pose leans too. Then all are interpolated alike, and that blur gives no motion away.
    lean = Rotation.from_rotvec(rng.choice([-1, 1], 3) * rng.uniform(1, 7, 3), degrees=True).as_matrix()
    mappings = lean @ random_curve(rng, slab.brain_centre / zoom, axes)
    views = posed(sharpened(image, rng.uniform(0.08, 0.15)), spacing, mappings)
    brain, fat = (posed(each, spacing, mappings[REST : REST + 1])[0] for each in (brain, fat))
    if rng.random() < 0.6:
        phase = rng.uniform(0, 0.9) * smooth_field(rng, image.shape, spacing)
        views = views * unit_phasor(phase + np.float32(rng.normal() * 0.8) * fat)
    return Poses(fft.fft(views, axis=1, overwrite_x=True), brain > 0.5, float(spacing[0]), 0), spacing


def _spacing(rng: np.random.Generator, anatomy: Anatomy) -> np.ndarray:
    if anatomy.coarse:
        return np.full(3, min(rng.uniform(1.5, 2.3), 2))
    spacing, kind = np.full(3, rng.uniform(0.88, 1.15)), rng.random()
    if kind < 0.25:
        spacing[rng.integers(3)] = 1 + rng.random() ** 2
    elif kind < 0.45:
        spacing *= rng.uniform(1.1, 1.8)
    return spacing


def _error_lines(still: np.ndarray, moved: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """(line, slow axis), from a few slices, and scaled so that the squares sum to their mean in the brain."""
    slices, count = [], 0
    for index in np.linspace(0, inside.shape[1], 8).astype(int)[1:-1]:
        before, after = (each[:, index - 1 : index + 2].swapaxes(0, 1) for each in (still, moved))
        slices.append(slice_error(before, after, inside[:, index]).T)
        count += inside[:, index].sum()
    return np.concatenate(slices) / np.sqrt(max(count, 1))


def _scanned(
    rng: np.random.Generator, image: np.ndarray, spacing: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Another scanner's contrast, noise and sharpness."""
    if rng.random() < 0.3:
        image = image ** np.float32(np.exp(rng.normal(0, 0.25)))
    if rng.random() < 0.75:
        start = rng.integers(noise.size - image.size)
        grain = noise[start : start + image.size].reshape(image.shape) * np.float32(
            0.06 * rng.random() ** 1.5
        )
        image = np.abs(image + (unfolded_noise(rng, grain) if rng.random() < 0.3 else grain))
    blur = rng.uniform(0.3, 1.1) * (rng.random() < 0.22)
    filters = [random_filter(rng, n, 1, blur / side) for n, side in zip(image.shape, spacing, strict=True)]
    return apply_per_axis(image, filters)


def _measured(
    rng: np.random.Generator, image: np.ndarray, brain: np.ndarray, spacing: np.ndarray, errors: np.ndarray
) -> Spectrum:
    """At times after a registration has tilted the scan."""
    tilted = rng.random() < 0.25
    if tilted:
        turn = Rotation.from_rotvec(rng.permutation(rng.uniform(-1, 1, 3) * [16, 6, 6]), degrees=True)
        mapping = np.c_[turn.as_matrix(), np.zeros(3)][None]
        # Outside the brain, the image is marked by its sign, so that one reading carries the mask too.
        image = posed(sharpened(image, 0.11 * rng.integers(2)) - 1000 * ~brain, spacing, mapping)[0]
        image, brain = image.clip(min=0), image > -0.01
    if rng.random() < 0.3:
        levels = np.float32(rng.uniform(60, 200))
        image = np.rint(image * levels) / levels
    scan = Scan(image, np.diag([*spacing, 1]))
    ripple = find_ripple(Head(scan, brain, float(np.percentile(image[brain][::31], 80)), scan))
    directions = [line.likeliest for line in find_lines(ripple)] if tilted else list(np.eye(3))
    powers = 2 * np.square(np.abs(fft.rfft(errors, ripple.padded[0], norm="ortho"))).sum(axis=0)
    return Spectrum(sum_planes(ripple, directions), powers)
