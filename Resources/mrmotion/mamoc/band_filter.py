"""Repairing whole planes of k-space at once."""

import math
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.mamoc import spectra
from mrmotion.mamoc.tokens import damped

POSE_TERMS = 6
GUESSES = 3
WIDTH = 48
BUNDLE = 32
OVERLAP = 10


class BandFilter(nn.Module):
    """A filter along the phase-encode axis, fitted afresh to each bundle of neighbouring lines.

    One shot spoils the same plane of k-space in every line, so a bundle of lines shows what no single
    neighbourhood can. Frequency by frequency, the filter decides how much of the convolutions' guess at the
    artifact to believe and how much of the acquired data to restore, and regresses the guess on the changes
    that a shift or turn of the head would make, to undo the motion itself.
    """

    def __init__(self) -> None:
        super().__init__()
        inputs = spectra.SURVEY_CHANNELS + 2 * (GUESSES + 1) + 2 * POSE_TERMS
        self.read = nn.Conv1d(inputs, WIDTH, 5, padding=2)
        self.compare = nn.Conv1d(WIDTH, WIDTH, 5, padding=6, dilation=3)
        self.overview = nn.Conv1d(WIDTH, WIDTH, 1)
        self.refine = nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.decide = damped(nn.Conv1d(WIDTH, GUESSES + 4 * POSE_TERMS, 1), 0)

    def forward(self, image: Tensor, guesses: Tensor, survey: Tensor) -> Tensor:
        """The change to a (batch, y, x, z) image.

        ``guesses`` is (batch, y, guess, x, z): the ripple seen, the change proposed, and the way back to
        the input.
        """
        if max(image.shape[2:]) <= BUNDLE:
            return self._filter(image, guesses, survey)
        change, total = torch.zeros_like(image), torch.zeros_like(image[0, 0])
        for (xs, x_fade), (zs, z_fade) in product(*(_bundles(side) for side in image.shape[2:])):
            fade = torch.outer(x_fade, z_fade).to(image)
            change[..., xs, zs] += fade * self._filter(image[..., xs, zs], guesses[..., xs, zs], survey)
            total[xs, zs] += fade
        return change / total

    def _filter(self, image: Tensor, guesses: Tensor, survey: Tensor) -> Tensor:
        terms = spectra.transform(_pose_terms(image.detach()).flatten(3))
        seen = spectra.transform(guesses.flatten(3))
        term_sizes, seen_sizes = spectra.amplitude(terms), spectra.amplitude(seen)
        ripple_size = seen_sizes[:, :, None, :1]
        coherence = spectra.correlation(terms, seen[:, :, :, 0]) / (term_sizes[:, :, None] * ripple_size)
        coherence = coherence.flatten(2).transpose(1, 2)

        levels = spectra.level_and_bands(torch.cat([seen_sizes, term_sizes[..., :1]], dim=-1))
        hidden = functional.silu(self.read(torch.cat([survey, levels, 5 * coherence], dim=1)))
        hidden = hidden + functional.silu(self.compare(hidden) + self.overview(hidden.mean(-1, keepdim=True)))
        hidden = hidden + functional.silu(self.refine(hidden))
        belief, sharp, broad, direct = self.decide(hidden).split(
            [GUESSES, POSE_TERMS, POSE_TERMS, 2 * POSE_TERMS], 1
        )

        fit = sharp.repeat(1, 2, 1) * coherence + 2 * broad.repeat(1, 2, 1) * spectra.smoothed(coherence, 9)
        fit = (
            (fit + 0.3 * direct).transpose(1, 2).unflatten(2, (2, -1)) * ripple_size / term_sizes[:, :, None]
        )
        real, imaginary = fit.unbind(dim=2)
        complex_product = torch.stack(
            [torch.cat([real, -imaginary], -1), torch.cat([imaginary, real], -1)], 2
        )
        change = complex_product @ terms.flatten(2, 3)
        change = change + (belief.transpose(1, 2)[:, :, None, :, None] * seen).sum(dim=3)
        return spectra.transform_back(change, image.shape[1]).view(image.shape)


def _pose_terms(image: Tensor) -> Tensor:
    """How a bundle changes with the head's pose: (batch, y, term, x, z).

    The image itself, whose complex multiple is a shift along the lines; a shift across them either way;
    a turn either way; and the blur that shifting to and fro leaves.
    """
    (right, left), (up, down) = spectra.differences(image, 2), spectra.differences(image, 3)
    along = torch.linspace(-1, 1, image.shape[1], device=image.device)[:, None, None]
    fade = (16 * (1 - along.abs())).clamp(max=1)
    across_x, across_z = right + left, up + down
    terms = [image, across_x, across_z, along * across_x, along * across_z, right - left + up - down]
    return torch.stack(terms, dim=2).mul_(fade[..., None])


def _bundles(side: int) -> list[tuple[slice, Tensor]]:
    """Overlapping spans that cover a side, each with weights that fade towards its ends."""
    size = min(side, BUNDLE)
    count = 1 + math.ceil((side - size) / (BUNDLE - OVERLAP))
    starts = torch.linspace(0, side - size, count).round().int().tolist()
    fade = torch.hann_window(size + 2, periodic=False)[1:-1]
    return [(slice(start, start + size), fade) for start in starts]
