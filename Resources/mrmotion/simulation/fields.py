"""Smooth random fields and noise, as a scanner lays them over anatomy."""

import numpy as np
from scipy import fft

from mrmotion.simulation.acquisition import unit_phasor


def smooth_field(rng: np.random.Generator, shape: tuple[int, ...], spacing: np.ndarray) -> np.ndarray:
    """A field of about unit size that varies over the width of a head."""
    field = rng.normal(size=(3, 3, 3)).astype(np.float32) / 1.8
    for size, step in zip(shape, spacing, strict=True):
        position = np.arange(size) * step
        waves = np.cos(
            position * np.array([[0], [2 * np.pi / 450], [2 * np.pi / 220]]) + 6.3 * rng.random((3, 1))
        )
        field = np.tensordot(field, waves.astype(np.float32), axes=(0, 0))
    return field


def with_phase(rng: np.random.Generator, image: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """A magnitude image with the smooth phase that it has inside the scanner."""
    return image * unit_phasor(rng.uniform(0, 0.9) * smooth_field(rng, image.shape, spacing))


def thermal_noise(rng: np.random.Generator, shape: tuple[int, ...], spacing: np.ndarray) -> np.ndarray:
    """Complex noise of about unit deviation in each part, uneven as with an array of coils."""
    noise = rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
    return noise * np.exp(0.15 * smooth_field(rng, shape, spacing))


def unfolded_noise(rng: np.random.Generator, noise: np.ndarray) -> np.ndarray:
    """Parallel imaging along the first axis is less noisy in its fully sampled centre."""
    centre = np.abs(fft.fftfreq(len(noise))) < rng.uniform(0.04, 0.08)
    gains = np.where(centre, rng.uniform(0.5, 0.85), 1).astype(np.float32)
    return fft.ifft(fft.fft(noise, axis=0) * gains[:, None, None], axis=0)
