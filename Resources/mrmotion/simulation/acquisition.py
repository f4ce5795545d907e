"""The forward model: the complex image that a scanner makes of a moving head."""

import finufft
import numpy as np
from scipy import fft

from mrmotion.simulation.protocol import Protocol
from mrmotion.simulation.trajectory import Trajectory


def acquire(image: np.ndarray, spacing: np.ndarray, trajectory: Trajectory, protocol: Protocol) -> np.ndarray:
    """Image a complex volume, in RAS axis order with ``spacing`` in millimetres, as it follows a trajectory.

    Turning the head turns its spectrum, and shifting it adds a phase ramp. So each readout is a line of the
    still head's spectrum, off the grid, which one non-uniform FFT gives for the whole scan.
    """
    axes = list(protocol.axes)
    volume = np.ascontiguousarray(image.transpose(axes), np.complex64)
    slow, fast, read = volume.shape
    spacing = spacing[axes]

    heard = protocol.heard_planes(slow)
    rotations, offsets = trajectory.at(protocol.times(slow, fast))
    pitch = np.degrees(rotations[..., 2, 1])
    rotations, offsets = rotations[..., axes, :][..., axes], offsets[..., axes]

    # The centre of each readout, in radians a millimetre: (shot, harmonic, fast, xyz).
    centres = np.zeros((*heard.shape, fast, 3))
    centres[..., 0] = 2 * np.pi * heard[:, :, None] / (slow * spacing[0])
    centres[..., 1] = 2 * np.pi * fft.fftfreq(fast, spacing[1])
    centres -= pitch[:, None, :, None] * protocol.field_change[1:] / 100
    along = 2 * np.pi * fft.fftfreq(read, spacing[2])

    def lines(at_centre: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Values linear along each readout: (shot, harmonic, fast, read)."""
        return at_centre.astype("f4")[..., None] + (slope[:, None, :, None] * along).astype("f4")

    turned = np.einsum("shfi,sfij->shfj", centres, rotations) * spacing
    x, y, z = [lines(turned[..., axis], rotations[..., 2, axis] * spacing[axis]).ravel() for axis in range(3)]
    samples = finufft.nufft3d2(x, y, z, volume, eps=1e-3, isign=-1, upsampfac=1.25, nthreads=1)
    ramp = np.einsum("shfi,sfi->shf", centres, offsets) - pitch[:, None] * protocol.field_change[0]
    samples *= unit_phasor(-lines(ramp, offsets[..., 2])).ravel()

    spectrum = (protocol.reconstruction(slow) @ samples.reshape(heard.size, -1)).reshape(volume.shape)
    return fft.fftshift(fft.ifftn(spectrum, overwrite_x=True)).transpose(np.argsort(axes))


def unit_phasor(angle: np.ndarray) -> np.ndarray:
    """exp(i angle), by NumPy's vectorised sine and cosine, which its complex exponential does not use."""
    phasor = np.empty(angle.shape, np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)
    return phasor
