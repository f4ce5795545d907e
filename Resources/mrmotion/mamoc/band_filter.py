"""Repairing whole planes of k-space at once."""

import math
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.mamoc import spectra
from mrmotion.mamoc.tokens import damped

GUESSES = 3
BUNDLE = 32
OVERLAP = 10


class BandFilter(nn.Module):
    """A filter along the phase-encode axis, fitted afresh to each bundle of neighbouring lines.

    One shot spoils the same plane of k-space in every line, so a bundle of lines shows what no single
    neighbourhood can. Frequency by frequency, the filter decides how much of the convolutions' guess at the
    artifact to believe and how much of the acquired data to restore, and regresses the guess on the changes
    that a shift or turn of the head would make, to undo the motion itself.
    """

    def __init__(self, terms: int, width: int) -> None:
        super().__init__()
        self.terms = terms
        inputs = spectra.SURVEY_CHANNELS + 2 * (GUESSES + 1) + 2 * terms
        self.read = nn.Conv1d(inputs, width, 5, padding=2)
        self.compare = nn.Conv1d(width, width, 5, padding=6, dilation=3)
        self.overview = nn.Conv1d(width, width, 1)
        self.refine = nn.Conv1d(width, width, 3, padding=1)
        self.decide = damped(nn.Conv1d(width, GUESSES + 4 * terms, 1), 0)

    def forward(self, image: Tensor, guesses: Tensor, survey: Tensor) -> Tensor:
        """The change to a (batch, y, x, z) image.

        ``guesses`` is (batch, y, guess, x, z): the ripple seen, the change proposed, and the way back to
        the input.
        """
        along = torch.linspace(-1, 1, image.shape[1], device=image.device)[:, None, None]
        faded = image.detach() * (16 * (1 - along.abs())).clamp(max=1)
        lines, seen = (
            spectra.transform(each.flatten(3)).unflatten(4, image.shape[2:])
            for each in (torch.stack([faded, along * faded], dim=2), guesses)
        )
        if max(image.shape[2:]) <= BUNDLE:
            change = self._filter(lines, seen, survey)
        else:
            change = torch.zeros_like(lines[:, :, :, 0])
            spans = (_bundles(side, image.device) for side in image.shape[2:])
            for (xs, x_share), (zs, z_share) in product(*spans):
                part = self._filter(lines[..., xs, zs], seen[..., xs, zs], survey)
                change[..., xs, zs].addcmul_(part, torch.outer(x_share, z_share))
        return spectra.transform_back(change.flatten(3), image.shape[1]).view(image.shape)

    def _filter(self, lines: Tensor, seen: Tensor, survey: Tensor) -> Tensor:
        """The spectrum of one bundle's change: (batch, frequency, real or imaginary, x, z)."""
        terms, seen = _pose_terms(lines, self.terms).flatten(4), seen.flatten(4)
        term_sizes, seen_sizes = spectra.amplitude(terms), spectra.amplitude(seen)
        ripple_size = seen_sizes[:, :, None, :1]
        coherence = spectra.correlation(terms, seen[:, :, :, 0]) / (term_sizes[:, :, None] * ripple_size)
        coherence = coherence.flatten(2).transpose(1, 2)

        levels = spectra.level_and_bands(torch.cat([seen_sizes, term_sizes[..., :1]], dim=-1))
        hidden = functional.silu(self.read(torch.cat([survey, levels, 5 * coherence], dim=1)))
        hidden = hidden + functional.silu(self.compare(hidden) + self.overview(hidden.mean(-1, keepdim=True)))
        hidden = hidden + functional.silu(self.refine(hidden))
        belief, sharp, broad, direct = self.decide(hidden).split(
            [GUESSES, self.terms, self.terms, 2 * self.terms], 1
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
        return change.unflatten(3, lines.shape[-2:])


def _pose_terms(lines: Tensor, count: int) -> Tensor:
    """How a bundle changes with the head's pose, from its spectra (..., plain or ramped along y, x, z).

    The image itself, whose complex multiple is a shift along the lines; a shift across them either way;
    a turn either way; and the blur that shifting to and fro leaves. The last three let the first vary along
    each axis, as it does when the head turns, and from one coil's reach to the next.
    """
    padded = functional.pad(lines.flatten(0, 2), [1] * 4, mode="replicate").unflatten(0, lines.shape[:3])
    right, left = padded[..., 2:, 1:-1], padded[..., :-2, 1:-1]
    up, down = padded[..., 1:-1, 2:], padded[..., 1:-1, :-2]
    (image, ramped), (shift_x, turn_x), (shift_z, turn_z) = (
        each.unbind(3) for each in (lines, right - left, up - down)
    )
    blur = sum((each[:, :, :, 0] for each in (right, left, up, down)), -4 * image)
    x, z = (torch.arange(1 - side, side, 2, device=lines.device) / BUNDLE for side in lines.shape[-2:])
    terms = [image, shift_x, shift_z, turn_x, turn_z, blur, ramped, x[:, None] * image, z * image]
    return torch.stack(terms[:count], dim=3)


def _bundles(side: int, device: torch.device) -> list[tuple[slice, Tensor]]:
    """Overlapping spans that cover a side, each with its share of the result, which fades at its ends."""
    size = min(side, BUNDLE)
    count = 1 + math.ceil((side - size) / (BUNDLE - OVERLAP))
    starts = torch.linspace(0, side - size, count).round().int().tolist()
    fade = torch.hann_window(size + 2, periodic=False, device=device)[1:-1]
    total = torch.stack([functional.pad(fade, (start, side - size - start)) for start in starts]).sum(dim=0)
    return [(slice(start, start + size), fade / total[start : start + size]) for start in starts]
