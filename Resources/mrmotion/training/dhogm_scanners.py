"""What other scanners and pipelines do to a scan, none of which is motion."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from mrmotion.scans import Scan
from mrmotion.scans.geometry import fourier_resize, resample
from mrmotion.scans.head import Head


@dataclass(frozen=True, eq=False)
class Variant:
    """A changed ``head``, in the same place in the patient. ``turn`` takes its former axes to the new."""

    head: Head
    turn: np.ndarray
    noise: float
    blur: float


def vary(head: Head, rng: np.random.Generator, axis: int) -> Variant:
    """Change contrast, health, noise, sharpness and grid at random. ``axis`` is the slow one."""
    spacing, mask, affine = head.scan.spacing, head.mask, head.scan.affine
    image = np.maximum(head.scan.voxels / np.float32(head.white_matter), 0)
    if rng.random() < 0.3:
        image = np.minimum(image, 2) ** np.float32(rng.uniform(0.6, 1.5))
    if rng.random() < 0.2:
        image = add_lesions(image, spacing, rng)
    noise = rng.uniform(0.005, 0.05) if rng.random() < 0.55 else 0.0
    if noise:
        real, imaginary = noise * rng.standard_normal((2, *image.shape), np.float32)
        if rng.random() < 0.3:  # Parallel imaging is less noisy in its fully sampled centre.
            centre = np.abs(fft.rfftfreq(image.shape[axis])) < rng.uniform(0.04, 0.08)
            real = _filter(real, np.where(centre, 0.6, 1), axis)
        image = np.hypot(image + real, imaginary)
    if rng.random() < 0.25:  # Zero filling or partial Fourier, with their Gibbs ringing.
        along = int(rng.integers(3))
        kept = fft.rfftfreq(image.shape[along]) < rng.uniform(0.25, 0.45)
        image = _filter(image, np.where(kept, 1, rng.choice([0, 0.5])), along)
    if rng.random() < 0.25:
        image = thicken(image, spacing, rng, (axis + int(rng.integers(1, 3))) % 3)
    blur = rng.uniform(0.4, 1.1) if rng.random() < 0.25 else 0.0
    if blur:
        image = ndimage.gaussian_filter(image, blur / spacing)
    turn = np.eye(3)
    if rng.random() < 0.3:
        turn = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * [18, 7, 7], degrees=True).as_matrix()
        matrix = turn.T * spacing / spacing[:, None]
        centre = (np.array(image.shape) - 1) / 2
        mapping = np.vstack([np.c_[matrix, centre - matrix @ centre], [0, 0, 0, 1]])
        image = ndimage.affine_transform(image, mapping, order=1)
        mask, affine = ndimage.affine_transform(mask, mapping, order=0), affine @ mapping
    if rng.random() < 0.3:
        image = np.rint(image * 110) / 110
    scan = Scan(image.astype(np.float32), affine)
    return Variant(Head(scan, mask, float(np.percentile(image[mask][::7], 80)), scan), turn, noise, blur)


def add_lesions(image: np.ndarray, spacing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Darken white matter, which is near 1, in patches from small plaques to confluent disease."""
    cells = np.maximum(spacing * image.shape / rng.uniform(3, 14), 2).astype(int)
    field = fourier_resize(rng.standard_normal(cells, np.float32), image.shape)
    patches = np.clip(2 * (field - np.float32(rng.uniform(0, 1.5))), 0, 1)
    white = np.clip(8 * (ndimage.uniform_filter(image, 3) - np.float32(0.8)), 0, 1)
    return image * (1 - np.float32(rng.uniform(0.15, 0.4)) * patches * white)


def thicken(image: np.ndarray, spacing: np.ndarray, rng: np.random.Generator, axis: int) -> np.ndarray:
    """Slices up to 3.3 mm thick along an axis, interpolated back onto the grid, with their aliasing."""
    step = max(rng.uniform(1.2, 3.3) / spacing[axis], 1)
    fine = np.arange(image.shape[axis])
    offsets = (np.arange(0, fine.size + step, step)[:, None] - fine) / step
    profile = np.exp(-((offsets / rng.uniform(0.3, 0.6)) ** 2)) + 1e-12
    lobes = rng.choice([1, 3, 5])
    back = (
        np.maximum(1 - np.abs(offsets), 0)
        if lobes == 1
        else np.sinc(offsets) * np.sinc(np.clip(offsets / lobes, -1, 1))
    )
    matrix = (back / back.sum(axis=0)).T @ (profile / profile.sum(axis=1, keepdims=True))
    return np.ascontiguousarray(
        np.moveaxis(np.tensordot(matrix.astype(np.float32), image, (1, axis)), 0, axis)
    )


def blurring(size: int, sigma: float) -> np.ndarray:
    """The matrix that blurs a line of ``size`` voxels."""
    return _blurring(size, round(sigma, 1))


@cache
def _blurring(size: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter(np.eye(size, dtype=np.float32), (sigma, 0))


def random_filter(rng: np.random.Generator, size: int, side: float, blur: float) -> np.ndarray:
    """The matrix of what a reconstruction or a pipeline may do along one axis, and then of a ``blur``."""
    if rng.random() > 0.28 / side:
        return blurring(size, blur)
    matrix = _line_filter(size, int(rng.integers(200)))
    return blurring(size, blur) @ matrix if blur else matrix


@cache
def _line_filter(size: int, seed: int) -> np.ndarray:
    rng, frequency = np.random.default_rng(seed), np.arange(size) / size / 2
    if seed % 5 < 2:
        return thicken(np.eye(size, dtype=np.float32), np.ones(1), rng, 0)
    if seed % 5 < 4:  # Zero filling or partial Fourier, with their Gibbs ringing.
        gains = np.where(frequency < rng.uniform(0.2, 0.48), 1, rng.choice([0, 0, 0.5]))
    else:  # Smoothing or sharpening.
        gains = np.exp(rng.uniform(-1.5, 0.7) * np.sin(np.pi * frequency) ** 2)
    return fft.idct(gains[:, None] * fft.dct(np.eye(size), axis=0), axis=0).astype(np.float32)


def coarsen(head: Head, rng: np.random.Generator) -> Head:
    """The head as if acquired with larger voxels, up to 2 mm, along one axis or all."""
    sides = np.full(3, rng.uniform(1.2, 2.0))
    if rng.random() < 0.4:
        sides[np.arange(3) != rng.integers(3)] = 0
    shape = np.rint(head.scan.shape * head.scan.spacing / np.maximum(sides, head.scan.spacing)).astype(int)
    affine = head.scan.affine * [*(head.scan.shape / shape), 1]
    scan = Scan(np.abs(fourier_resize(head.scan.voxels, shape)), affine)
    mask = resample(head.scan.with_voxels(head.mask), scan.shape, affine, order=0).voxels
    return Head(scan, mask, head.white_matter, scan)


def _filter(image: np.ndarray, gains: np.ndarray, axis: int) -> np.ndarray:
    shaped = gains.astype(np.float32).reshape([-1 if each == axis else 1 for each in range(3)])
    return fft.irfft(fft.rfft(image, axis=axis) * shaped, image.shape[axis], axis=axis)
