"""Random motion for fitting and testing the check, with the damage that it did."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from mrmotion.measures.ripple import erode
from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, crop
from mrmotion.scans.head import Head
from mrmotion.simulation import simulate

# Besides the simulator's patterns, the crude splicing of spectra that many other tools call motion.
PATTERNS = ("nods", "steps", "spliced", "tremor", "nods", "mixed", "drift", "spliced")
SAMPLES = 40_000


@dataclass(frozen=True, eq=False)
class Damage:
    """The in-brain ``psnr`` in dB, from the ``errors`` at sampled ``points`` (sample, RAS mm)."""

    psnr: float
    points: np.ndarray
    errors: np.ndarray


def trim(head: Head, margin: float) -> Head:
    """The head cut to ``margin`` mm round its brain."""
    box = bounding_box(head.mask, np.ceil(margin / head.scan.spacing).astype(int).tolist())
    scan = crop(head.scan, box)
    return Head(scan, head.mask[box], head.white_matter, scan)


def move(head: Head, rng: np.random.Generator, pattern: str, axis: int, order: str) -> Scan:
    """The scan after motion of a random size, from barely visible to ruinous, and with no noise added."""
    size = float(np.exp(rng.uniform(np.log(0.7), np.log(6.0)))) * (1.5 if pattern == "nods" else 1)
    if pattern == "spliced":
        return _splice(head.scan, rng, size, axis)
    seed, parallel = int(rng.integers(2**31)), bool(rng.random() < 0.4)
    return simulate(
        head.scan,
        seed=seed,
        severity=size,
        pattern=pattern,
        axis=axis,
        noise=0,
        parallel=parallel,
        order=order,
    )


def _splice(scan: Scan, rng: np.random.Generator, size: float, axis: int) -> Scan:
    """Swap runs of k-space planes, short or long, for those of a rigidly moved copy."""
    spectrum = fft.fft(scan.voxels, axis=axis)
    time = fft.fftfreq(scan.shape[axis]) + 0.5
    centre, long_runs = (np.array(scan.shape) - 1) / 2, rng.random() < 0.5
    for side in (-1, 1):
        turn = Rotation.from_rotvec(rng.normal(size=3) * size / 2, degrees=True).as_matrix()
        matrix = turn * scan.spacing / scan.spacing[:, None]
        offset = centre - matrix @ centre + rng.normal(size=3) * size / 2 / scan.spacing
        if rng.random() < 0.3:
            copy = fft.irfftn(
                ndimage.fourier_shift(
                    fft.rfftn(scan.voxels), offset + matrix @ centre - centre, scan.shape[2]
                ),
                scan.shape,
            )
        else:
            copy = ndimage.affine_transform(scan.voxels, matrix, offset, order=1)
        outward = side * (time - 0.5)
        starts = rng.uniform(0.03, 0.25, 1) if long_runs else rng.uniform(0.02, 0.42, rng.integers(1, 5))
        length = 1.0 if long_runs else rng.uniform(0.01, 0.07)
        planes = ((outward[:, None] > starts) & (outward[:, None] < starts + length)).any(axis=1)
        np.moveaxis(spectrum, axis, 0)[planes] = np.moveaxis(fft.fft(copy, axis=axis), axis, 0)[planes]
    image = fft.ifft(spectrum, axis=axis)
    return scan.with_voxels((np.abs(image) if rng.random() < 0.6 else image.real).astype(np.float32))


def measure_damage(still: Head, moved: Scan) -> Damage:
    """Compare on a sample of the brain, after the small rigid shift and the gain that motion leaves."""
    inside = np.argwhere(erode(erode(erode(still.mask))))
    voxels = inside[np.random.default_rng(0).integers(len(inside), size=SAMPLES)].T
    wanted = moved.voxels[tuple(voxels)].astype(float)
    box = bounding_box(still.mask, 8)
    spline = ndimage.spline_filter(still.scan.voxels[box], 3, np.float32)
    points = (voxels.T - [side.start for side in box]).astype(float)
    spacing = still.scan.spacing
    arms = (points - points.mean(axis=0)) * spacing

    def sample(where: np.ndarray, order: int) -> np.ndarray:
        return ndimage.map_coordinates(spline, where.T, float, order, "nearest", prefilter=False)

    for _ in range(6):
        values = sample(points, 3)
        slopes = np.stack([sample(points + e, 1) - sample(points - e, 1) for e in np.eye(3) / 2], 1) / spacing
        gains = values[:, None] * np.c_[np.ones(SAMPLES), arms]
        fit = np.linalg.lstsq(np.c_[slopes, np.cross(arms, slopes), gains], wanted)[0]
        points += (fit[:3] + np.cross(fit[3:6], arms)) / spacing
    values = sample(points, 3)
    gains = values[:, None] * np.c_[np.ones(SAMPLES), arms]
    errors = (wanted - gains @ np.linalg.lstsq(gains, wanted)[0]) / np.percentile(values, 99)
    where = voxels.T @ moved.affine[:3, :3].T + moved.affine[:3, 3]
    return Damage(float(-10 * np.log10(np.mean(errors**2))), where, errors)
