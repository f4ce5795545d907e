"""Spectra along the phase-encode axis, and what the whole brain's say about the motion.

Every line is transformed onto the same frequencies, whatever its length, so that one network reads them all.
"""

import torch
from torch import Tensor
from torch.nn import functional

LONGEST_LINE = 256
FREQUENCIES = LONGEST_LINE // 2 + 1
SURVEY_CHANNELS = 7
# A gradient under this fraction of white matter per voxel counts as flat.
FLAT = 0.02


def _waves(length: int, like: Tensor) -> Tensor:
    """A real Fourier transform as a matrix: (frequency, real or imaginary, y).

    On bundles of short lines this is as quick as an FFT, leaves the axes where the next product wants them,
    and runs on any device.
    """
    frequencies, places = (torch.arange(count, device=like.device) for count in (FREQUENCIES, length))
    angles = (torch.outer(frequencies, places) % LONGEST_LINE) * (2 * torch.pi / LONGEST_LINE)
    return (torch.stack([angles.cos(), -angles.sin()], dim=1) / LONGEST_LINE**0.5).to(like)


def transform(images: Tensor) -> Tensor:
    """(batch, y, image, line) to (batch, frequency, real or imaginary, image, line)."""
    batch, length, count, lines = images.shape
    forward = _waves(length, images).flatten(0, 1).expand(batch, -1, -1)
    return forward.bmm(images.flatten(2)).view(batch, FREQUENCIES, 2, count, lines)


def transform_back(spectrum: Tensor, length: int) -> Tensor:
    """(batch, frequency, real or imaginary, line) to (batch, y, line)."""
    waves = _waves(length, spectrum)
    # All but the first and last frequency stand for their negatives too.
    inverse = torch.cat([waves[:1], 2 * waves[1:-1], waves[-1:]]).flatten(0, 1).T
    return inverse.expand(len(spectrum), -1, -1).bmm(spectrum.flatten(1, 2))


def amplitude(spectra: Tensor) -> Tensor:
    """The root mean square over lines, as a fixed scale with no gradient: (batch, frequency, image)."""
    power = torch.linalg.vector_norm(spectra.detach(), dim=-1).square().sum(dim=2)
    return (power / spectra.shape[-1] + 1e-8).sqrt()


def correlation(spectra: Tensor, reference: Tensor) -> Tensor:
    """The mean over lines of conj(spectra) times a reference: (batch, frequency, complex part, image)."""
    products = (spectra.flatten(2, 3) @ reference.transpose(-1, -2)).unflatten(2, (2, -1))
    real = products[:, :, 0, :, 0] + products[:, :, 1, :, 1]
    imaginary = products[:, :, 0, :, 1] - products[:, :, 1, :, 0]
    return torch.stack([real, imaginary], dim=2) / spectra.shape[-1]


def smoothed(curves: Tensor, width: int) -> Tensor:
    """A running mean along the last axis of (batch, curve, frequency)."""
    return functional.avg_pool1d(curves, width, stride=1, padding=width // 2, count_include_pad=False)


def level_and_bands(amplitudes: Tensor) -> Tensor:
    """Log amplitudes, and their departures from the neighbouring planes: (batch, curve, frequency)."""
    logs = amplitudes.transpose(1, 2).log()
    return torch.cat([0.4 * logs + 1.6, 6 * (logs - smoothed(logs, 15))], dim=1)


def differences(image: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Each voxel's rise to the next and from the one before; zero past the ends."""
    rise = functional.pad(image.diff(dim=axis), [0, 0] * (image.ndim - 1 - axis) + [1, 1])
    return rise.narrow(axis, 1, image.shape[axis]), rise.narrow(axis, 0, image.shape[axis])


def flattening(image: Tensor) -> Tensor:
    """A step of total-variation descent for (batch, y, x, z): it follows faint ripples and spares edges."""
    rises = [differences(image, axis) for axis in (1, 2, 3)]
    size = torch.full_like(image, 2 * FLAT**2)
    for ahead, behind in rises:
        size.addcmul_(ahead, ahead).addcmul_(behind, behind)
    ease = size.rsqrt_()
    step = torch.zeros_like(image)
    for axis, (ahead, _) in enumerate(rises, start=1):
        inner = image.shape[axis] - 1
        flow = ahead.narrow(axis, 0, inner) * (ease.narrow(axis, 0, inner) + ease.narrow(axis, 1, inner))
        step.narrow(axis, 0, inner).add_(flow)
        step.narrow(axis, 1, inner).sub_(flow)
    return step.mul_(FLAT / 2)


def survey(image: Tensor, brain: Tensor) -> Tensor:
    """Which planes of k-space look damaged over the whole brain: (batch, curve, frequency).

    The curves are the strength of the ripple and of the anatomy, the two parts of their coherence, which
    tell a weakened plane from a shifted one, and the frequency itself.
    """
    weight = functional.avg_pool3d(brain[:, None], (7, 1, 1), stride=1, padding=(3, 0, 0))[:, 0] ** 4
    weight = (
        weight / (weight.square().mean(dim=(2, 3), keepdim=True).sum(dim=1, keepdim=True) / 200 + 1e-6).sqrt()
    )
    slope, _ = differences(image, 1)
    spectra = transform(torch.stack([flattening(image) * weight, slope * weight], dim=2).flatten(3))
    amplitudes = amplitude(spectra)
    coherence = correlation(spectra[:, :, :, 1:], spectra[:, :, :, 0])[..., 0] / amplitudes.prod(
        -1, keepdim=True
    )
    # A forward difference leads by half a voxel and a quarter turn.
    frequency = torch.linspace(0, 1, FREQUENCIES, device=image.device).expand(len(image), -1)
    cosine, sine = torch.cos(torch.pi / 2 * frequency), torch.sin(torch.pi / 2 * frequency)
    real, imaginary = coherence.unbind(dim=2)
    in_phase, shifted = sine * real + cosine * imaginary, cosine * real - sine * imaginary
    curves = torch.stack([4 * in_phase - 2, 20 * shifted, 4 * frequency - 2], dim=1)
    return torch.cat([level_and_bands(amplitudes), curves], dim=1)
