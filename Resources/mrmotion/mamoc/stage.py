"""The full-resolution path: one round of looking closely and repairing."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.mamoc.band_filter import BandFilter
from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.devices import exact
from mrmotion.mamoc.slabs import in_slabs
from mrmotion.mamoc.spectra import flattening
from mrmotion.mamoc.tokens import channels_first, channels_last, damped, fold_images, unfold_images

# Artifacts are a few percent of white matter. Changes are scaled by this to sit near 1 inside the network.
ARTIFACT = 0.04
FEATURES = 32


class Sieve(nn.Module):
    """Two convolutions, between which each feature is let through according to the sizes of the others.

    A faint ripple and an edge excite the same filters, and differ in strength, whatever their sign. On
    tokens of 2x2x2 voxels, a kernel of 2x2x2 already spans four voxels each way.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv3d(width, FEATURES, 2)
        self.weigh = nn.Linear(FEATURES, FEATURES)
        self.second = nn.Conv3d(FEATURES, width, 2, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        features = channels_last(self.first(channels_first(tokens)))
        # Sizes on a log scale: with plain ones the gates turn steep as features grow, and training diverges.
        features = self.weigh(features.abs().mul_(6).log1p_()).sigmoid_() * features
        return channels_last(self.second(channels_first(features)).add_(channels_first(tokens)))


class Stage(nn.Module):
    """Convolutions guess at the artifact left in the estimate, and a band filter checks the guess."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        self.look = nn.Conv3d(8, width, 2)
        self.recall = nn.Linear(16, width, bias=False)
        self.sieves = nn.Sequential(Sieve(width), Sieve(width))
        self.guess = damped(nn.Linear(width, 16), 0.02)
        self.bands = BandFilter(config.pose_terms, config.band_width) if config.bands else None

    def forward(
        self, tokens: Tensor, estimate: Tensor, given: Tensor, survey: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Better tokens and a better (batch, y, x, z) estimate."""
        ripple, back = in_slabs(flattening, estimate.detach(), reach=2), given - estimate
        with exact(estimate):
            tokens = self._look(estimate).add_(tokens)
        tokens = in_slabs(self._recall, tokens, ripple, back, overwrite=True)
        for sieve in self.sieves:
            tokens = in_slabs(sieve, tokens, reach=1, overwrite=True)
        seen, change = in_slabs(self._guess, tokens).unbind(dim=2)
        if self.bands is not None:
            guesses = torch.stack([ripple + seen, change, back], dim=2)
            with exact(estimate):
                change = change + self.bands(estimate, guesses, survey)
        return tokens.contiguous(), estimate + change

    def _recall(self, tokens: Tensor, ripple: Tensor, back: Tensor) -> Tensor:
        return tokens.add_(self.recall(fold_images(ripple, back).div_(ARTIFACT)))

    def _guess(self, tokens: Tensor) -> Tensor:
        return torch.stack(unfold_images(ARTIFACT * self.guess(tokens).float()), dim=2)

    def _look(self, estimate: Tensor) -> Tensor:
        """Filters that sum to zero, so that brightness does not drown the detail."""
        weight = self.look.weight - self.look.weight.mean(dim=(1, 2, 3, 4), keepdim=True)
        padded = functional.pad(estimate[:, None], [1] * 6, mode="replicate")
        return channels_last(
            functional.conv3d(channels_first(fold_images(padded[:, 0])), 8 * weight, self.look.bias)
        )
