"""One strip, imaged still and moving by the same random scanner."""

import numpy as np
from scipy import fft

from mrmotion.simulation.fields import unfolded_noise
from mrmotion.simulation.trajectory import PATTERNS
from mrmotion.training.dhogm_poses import STOPS, WIDTH, Poses
from mrmotion.training.dhogm_scanners import blurring, random_filter

# The brain's 99th percentile, in white matter.
PEAK = 1.12


def random_track(rng: np.random.Generator) -> np.ndarray:
    """Two courses through time, (2, time), of which the first is the main one. 1 does slight damage."""
    if rng.random() < 0.25:  # Abrupt and even, as other simulators have it.
        time = np.linspace(0, 1, 1024)[:, None]
        starts = rng.random(rng.integers(1, 11))
        during = (time > starts) & (time < starts + np.exp(rng.uniform(-5, -2.3)))
        return (during @ (rng.normal(size=(len(starts), 2)) * [0.6, 0.2] + [rng.uniform(0, 1.5), 0])).T
    poses = PATTERNS[rng.choice(["nods", "drift", *PATTERNS])](rng)
    poses = poses - np.median(poses, axis=0)
    return np.linalg.svd(poses, full_matrices=False).Vh[:2] @ poses.T


def image_strip(
    rng: np.random.Generator, poses: Poses, track: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, float]:
    """Layers of three still slices, three moved ones, the error and the brain; and the rows' spacing."""
    stop = len(STOPS) // 2 + int(rng.choice([-1, 0, 1], p=[0.15, 0.7, 0.15]))
    both = fft.ifft([poses.spectra[stop], moved_spectrum(rng, poses, track, stop)], axis=1)
    both = np.abs(both if rng.random() < 0.8 else both.real).transpose(0, 2, 1, 3).copy()
    both *= np.float32(np.exp(rng.normal(0, 0.04)))
    error = slice_error(both[0], both[1], poses.inside)
    return np.concatenate([*_scan(rng, both, poses, noise), [error, poses.inside]]), poses.side


def moved_spectrum(rng: np.random.Generator, poses: Poses, track: np.ndarray, stop: int) -> np.ndarray:
    """What the scanner reconstructs, had the head followed a track from one of the `STOPS`."""
    moved, rest = _move(rng, poses, track, STOPS[stop]), poses.spectra[stop]
    return rest + _unfold(rng, moved - rest) if rng.random() < 0.35 else moved


def _move(rng: np.random.Generator, poses: Poses, track: np.ndarray, rest: float) -> np.ndarray:
    frequency = fft.fftfreq(poses.spectra.shape[1])
    time = 0.5 + frequency * rng.choice([-1, 1]) * rng.uniform(0.75, 1)
    if rng.random() < 0.12:  # Centric order, or a simulator that keeps the spectrum symmetric.
        time = 2 * np.abs(frequency)
    course = track[:, (time * (track.shape[1] - 1)).astype(int)]
    weights = 1 / (1 + (frequency / 0.12) ** 2)
    course = course - np.quantile(course, 0.5, 1, weights=weights, method="inverted_cdf", keepdims=True)
    main, other = course * rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.7), np.log(6.5)))

    place = np.interp(rest + main, STOPS, np.arange(len(STOPS)))
    below, lines = np.minimum(place.astype(int), len(STOPS) - 2), np.arange(len(place))
    share = place - below
    if rng.random() < 0.5:  # Between poses far apart, a blend is a head that moves during the shot.
        share = np.where(np.abs(rest + main) > 1.2, np.rint(share), share)
    # The lesser course slides the head along the rows, and turning it in the field shifts the phase.
    phase = np.exp(
        1j * (2 * np.pi * frequency * other / poses.side + main * rng.normal() * rng.uniform(0, 0.15))
    )
    first, second = ((each * phase).astype(np.complex64)[:, None, None] for each in (1 - share, share))
    return poses.spectra[below, lines] * first + poses.spectra[below + 1, lines] * second


def _unfold(rng: np.random.Generator, error: np.ndarray) -> np.ndarray:
    """Parallel imaging spreads an error to the next lines, and folds some across half the field of view."""
    frequency = fft.fftfreq(len(error))
    skipped = (np.arange(len(error)) % 2 == 1) & (np.abs(frequency) > 0.05)
    own, *neighbours = (rng.normal(size=3) + 1j * rng.normal(size=3)) * [0.3, 0.2, 0.2] + [0.8, 0, 0]
    filled = own * error + sum(w * np.roll(error, by, 0) for w, by in zip(neighbours, (-1, 1), strict=True))
    return np.where(skipped[:, None, None], filled.astype(np.complex64), error)


def slice_error(still: np.ndarray, moved: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """In the middle slice, less the small rigid shift and the gain that motion leaves."""
    middle, along = still[1], np.linspace(-1, 1, len(inside), dtype=np.float32)[:, None]
    basis = np.array([middle, *np.gradient(middle), still[2] - still[0]]) * inside
    basis = np.concatenate([basis, basis * along]).reshape(8, -1)
    error = ((moved[1] - middle) * inside).ravel()
    error -= np.linalg.solve(basis @ basis.T + 1e-3 * np.eye(8, dtype=np.float32), basis @ error) @ basis
    return error.reshape(inside.shape) / np.float32(PEAK)


def _scan(rng: np.random.Generator, images: np.ndarray, poses: Poses, noise: np.ndarray) -> np.ndarray:
    """Another scanner's contrast, noise, sharpness and rounding, on (..., slice, row, column)."""
    rows = images.shape[-2]
    if rng.random() < 0.4:
        images = images ** np.float32(np.exp(rng.normal(0, 0.22)))
    if rng.random() < 0.7:
        top, left = rng.integers(len(noise) - rows), rng.integers(noise.shape[2] - WIDTH)
        grain = noise[top : top + rows, :, left : left + WIDTH] * np.float32(0.06 * rng.random() ** 1.5)
        if rng.random() < 0.25:
            grain = unfolded_noise(rng, grain)
        real, imaginary = (part.swapaxes(0, 1) for part in (blurring(3, poses.blur) @ grain.real, grain.imag))
        images = np.sqrt((images + real) ** 2 + imaginary**2)
    along, across = (random_filter(rng, n, poses.side, poses.blur) for n in (rows, WIDTH))
    images = along @ images @ across.T
    if rng.random() < 0.3:
        levels = np.float32(rng.uniform(60, 200))
        images = np.rint(images * levels) / levels
    return images
