"""What a real head and real coils add to the artifacts of rigid motion."""

import numpy as np
from scipy import fft, ndimage

from mrmotion.simulation.acquisition import unit_phasor
from mrmotion.simulation.fields import smooth_field
from mrmotion.training.anatomy import Slab


def through_coils(rng: np.random.Generator, artifact: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Each coil hears its own part of the head, so an artifact's size and phase vary from place to place."""
    size, phase = (smooth_field(rng, artifact.shape, rng.uniform(1, 3) * spacing) for _ in range(2))
    depth = rng.uniform(0, 0.5)
    return artifact * np.exp(depth / 2 * size) * unit_phasor(depth * phase)


def ghosts(
    rng: np.random.Generator, image: np.ndarray, slab: Slab, axis: int, pitch: np.ndarray
) -> np.ndarray:
    """Ghosts of what does not move rigidly, given the head's ``pitch`` in degrees through the scan.

    Eyes, jaw and vessels stir throughout. Each nod bends the neck, and changes the field by the sinuses.
    """
    planes = image.shape[axis]
    stirring = ndimage.gaussian_filter1d(rng.normal(size=(2, planes)), rng.uniform(0.3, 2))
    stirring = (stirring[0] + 1j * stirring[1]) / stirring.std()
    tilt = np.interp(fft.fftfreq(planes), np.linspace(-0.5, 0.5, len(pitch)), pitch)
    courses = [0.07 * rng.random() * stirring, 0.3 * rng.random() * np.tanh(tilt / 3)]
    spectrum = np.zeros_like(image)
    for course in courses:
        where, phase = (smooth_field(rng, image.shape, rng.uniform(2, 6) * slab.spacing) for _ in range(2))
        source = image * (where.clip(0, 2) ** 2 * (slab.fat + np.float32(0.15))) * unit_phasor(phase)
        shaped = np.expand_dims(course.astype(np.complex64), [each for each in range(3) if each != axis])
        spectrum += fft.fft(source, axis=axis, overwrite_x=True) * shaped
    return fft.ifft(spectrum, axis=axis, overwrite_x=True)
