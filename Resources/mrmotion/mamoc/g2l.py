"""The U-Net of global-to-local attention blocks."""

from collections.abc import Sequence

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.slabs import in_slabs
from mrmotion.mamoc.tokens import damped, fold, unfold

_CONTIGUOUS = "batch (y wy) (x wx) (z wz) channel"
_STRIDED = "batch (wy y) (wx x) (wz z) channel"
_WINDOWS = "(batch y x z) (wy wx wz) channel"


class WindowAttention(nn.Module):
    """A transformer layer within windows: of neighbouring tokens, or of tokens spread across the volume."""

    def __init__(self, width: int, head_width: int, window: Sequence[int], *, strided: bool) -> None:
        super().__init__()
        self.window, self.heads = tuple(window), width // head_width
        self.layout = _STRIDED if strided else _CONTIGUOUS
        # Not `normal_`: on the meta device, where model files are opened, that takes a second of imports.
        positions = torch.normal(0, 0.2, (window[0] * window[1] * window[2], width))
        self.position = nn.Embedding.from_pretrained(positions, freeze=False)
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = damped(nn.Linear(width, width), 0.3)
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.SiLU(),
            damped(nn.Linear(2 * width, width), 0.3),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        batch, y, x, z, _ = tokens.shape
        wy, wx, wz = self.window
        padded = functional.pad(tokens, (0, 0, 0, -z % wz, 0, -x % wx, 0, -y % wy))
        sizes = {"wy": wy, "wx": wx, "wz": wz, "x": padded.shape[2] // wx, "z": padded.shape[3] // wz}
        windows = rearrange(padded, f"{self.layout} -> {_WINDOWS}", **sizes)
        query, key, value = rearrange(
            self.project(self.norm(windows) + self.position.weight),
            "window token (role head channel) -> role window head token channel",
            role=3,
            head=self.heads,
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        windows = windows + self.merge(rearrange(attended, "window head token c -> window token (head c)"))
        windows = windows + self.feed(windows)
        return rearrange(windows, f"{_WINDOWS} -> {self.layout}", batch=batch, **sizes)[:, :y, :x, :z]


class G2LBlock(nn.Sequential):
    """Attention within contiguous windows, then within strided ones, which reach the ghosts far away."""

    def __init__(self, width: int, config: NetworkConfig) -> None:
        super().__init__(
            WindowAttention(width, config.head_width, config.window, strided=False),
            WindowAttention(width, config.head_width, config.spread, strided=True),
        )


class UNet(nn.Module):
    """One level of the U-Net and those below: encoder, linear halving and doubling, skip and decoder.

    A level that is not ``attended`` leaves its own grid to the convolutional stages. Their features are
    ripples, which a linear halving averages away, so with `NetworkConfig.sensing` it also hands their
    strength down, and scales them by what comes back.
    """

    def __init__(self, widths: Sequence[int], config: NetworkConfig, *, attended: bool = True) -> None:
        super().__init__()
        width, *deeper = widths
        self.encode = G2LBlock(width, config) if attended else nn.Identity()
        self.below = UNet(deeper, config) if deeper else None
        if deeper:
            self.down = nn.Linear(8 * width, deeper[0])
            self.up = damped(nn.Linear(deeper[0], 8 * width), 0.1)
            self.decode = G2LBlock(width, config) if attended else nn.Identity()
        self.sensing = bool(deeper) and config.sensing and not attended
        if self.sensing:
            self.sense = damped(nn.Linear(width, deeper[0]), 0)
            self.scale = damped(nn.Linear(deeper[0], width), 0)

    def forward(self, tokens: Tensor) -> Tensor:
        skip = self.encode(tokens)
        if self.below is None:
            return skip
        coarse = self.below(in_slabs(self._halve, skip, unit=2))
        return self.decode(in_slabs(self._double, skip, coarse, overwrite=True))

    def _halve(self, skip: Tensor) -> Tensor:
        groups = fold(skip)
        if not self.sensing:
            return self.down(groups)
        members = groups.unflatten(-1, (8, -1))
        strength = ((members - members.mean(dim=-2, keepdim=True)).abs_().mean(dim=-2) + 0.02).log()
        return self.down(groups) + self.sense(strength)

    def _double(self, skip: Tensor, coarse: Tensor) -> Tensor:
        if not self.sensing:
            return skip + unfold(self.up(coarse))
        members = fold(skip).unflatten(-1, (8, -1))
        scale = 1 + self.scale(coarse).tanh()[..., None, :]
        return unfold(self.up(coarse).view_as(members).addcmul(members, scale).flatten(-2))
