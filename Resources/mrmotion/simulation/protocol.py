"""The order in which a scan fills k-space, and how the missing planes are recovered."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from mrmotion.simulation.spokes import SPOKES, spoke_times

ORDERS = ("planes", *SPOKES)
REFERENCE_PLANES = 24


@dataclass(frozen=True, eq=False)
class Protocol:
    """An MPRAGE, which reads one plane of k-space a shot along the slow axis, unless ``order`` says spokes.

    ``axes`` names the image's slow phase-encode, fast phase-encode and readout axes. ``coils`` holds a row
    for each receive coil: the spatial harmonics of its sensitivity along the slow axis. With ``acceleration``
    2, every other plane outside the reference block is skipped. ``duty`` is the share of each shot spent
    reading, during which the head can move on. ``field_change`` is the phase, in radians a degree of pitch,
    that the head's turning adds through the main field: constant, then across 100 mm of each axis.
    """

    axes: tuple[int, int, int]
    coils: np.ndarray
    acceleration: int
    duty: float
    field_change: np.ndarray
    order: str = "planes"

    def planes(self, size: int) -> np.ndarray:
        """The acquired planes, in order, as signed frequencies."""
        planes = np.arange(size) - size // 2
        return planes[(planes % self.acceleration == 0) | (np.abs(planes) <= REFERENCE_PLANES // 2)]

    def times(self, slow: int, fast: int) -> np.ndarray:
        """When each line of the acquired planes is read, as a fraction of the scan: (plane, fast)."""
        planes = self.planes(slow)[:, None]
        if self.order in SPOKES:
            return spoke_times(self.order, planes / slow, fft.fftfreq(fast))
        return (np.arange(len(planes))[:, None] + 0.5 + self.duty * fft.fftfreq(fast)) / len(planes)

    def heard_planes(self, size: int) -> np.ndarray:
        """The planes of the head's own spectrum that the coils mix into each shot: (shot, harmonic)."""
        reach = self.coils.shape[1] // 2
        heard = self.planes(size)[:, None] + np.arange(-reach, reach + 1)
        return (heard + size // 2) % size - size // 2

    def reconstruction(self, size: int) -> np.ndarray:
        """The matrix from the heard planes to the whole spectrum: what an ideal GRAPPA kernel does.

        It is exact for a still head. For a moving one it spreads each shot's error over the planes nearby,
        and folds some of it across half the field of view.
        """
        heard = self.heard_planes(size)
        mixing = np.kron(np.eye(len(heard)), self.coils)
        encoding = mixing @ np.eye(size)[heard.ravel() % size]
        adjoint = encoding.conj().T
        return np.linalg.solve(adjoint @ encoding, adjoint @ mixing).astype(np.complex64)


def random_protocol(
    rng: np.random.Generator, *, axes: tuple[int, int, int], parallel: bool, order: str = "planes"
) -> Protocol:
    """A protocol with one even coil, or with a front and a back coil and twofold acceleration."""
    coils = np.ones((1, 1), complex)
    if parallel:
        stray = rng.uniform(0.25, 0.6) * np.exp(2j * np.pi * rng.random(2))
        coils = np.array([[stray[0], 1, 0.9j], [stray[1], 1, -0.9j]])
    return Protocol(
        axes=axes,
        coils=coils,
        acceleration=2 if parallel else 1,
        duty=rng.uniform(0.3, 0.6),
        field_change=rng.normal(size=4) * rng.uniform(0, 0.12),
        order=order,
    )
