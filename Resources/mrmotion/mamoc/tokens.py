"""Between a grid and one half as fine. Tokens are shaped (batch, y, x, z, channel)."""

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional

_FINE = "batch (y dy) (x dx) (z dz) channel"
_COARSE = "batch y x z (dy dx dz channel)"


def fold(fine: Tensor) -> Tensor:
    """Stack each 2x2x2 group into the channels of one token."""
    return rearrange(fine, f"{_FINE} -> {_COARSE}", dy=2, dx=2, dz=2)


def unfold(coarse: Tensor) -> Tensor:
    """The inverse of `fold`."""
    return rearrange(coarse, f"{_COARSE} -> {_FINE}", dy=2, dx=2, dz=2)


def fold_images(*images: Tensor) -> Tensor:
    """(batch, y, x, z) images as tokens, with eight channels for each."""
    # pixel_unshuffle is three times as fast as the same rearrangement by strides.
    slices = [rearrange(image, "batch (y dy) x z -> batch y dy x z", dy=2) for image in images]
    groups = torch.cat([functional.pixel_unshuffle(pair, 2) for pair in slices], dim=2)
    return rearrange(groups, "batch y channel x z -> batch y x z channel").contiguous()


def unfold_images(tokens: Tensor) -> tuple[Tensor, ...]:
    """The inverse of `fold_images`."""
    groups = rearrange(tokens, "batch y x z channel -> batch y channel x z").contiguous()
    slices = functional.pixel_shuffle(groups, 2)
    return rearrange(slices, "batch y (image dy) x z -> image batch (y dy) x z", dy=2).unbind()


def channels_first(tokens: Tensor) -> Tensor:
    """The view that torch's convolutions take. Memory stays channels-last, where they are fastest."""
    return tokens.permute(0, 4, 1, 2, 3)


def channels_last(volume: Tensor) -> Tensor:
    return volume.permute(0, 2, 3, 4, 1)


def damped(layer: nn.Linear | nn.Conv1d | nn.Conv3d, factor: float) -> nn.Module:
    """Scale a layer's starting weights, so that a branch begins small or, with 0, silent."""
    for parameter in layer.parameters():
        parameter.data *= factor
    return layer
