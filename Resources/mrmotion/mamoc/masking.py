"""Hiding blocks of a volume."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from einops import repeat
from torch import Tensor
from torch.nn import functional

from mrmotion.mamoc.buffers import to_tensor


def visible_voxels(rng: np.random.Generator, shape: Sequence[int], *, block: int, keep: float) -> Tensor:
    """Ones, but for zeros in exactly ceil((1 - keep) n) of the n blocks, chosen by a random permutation.

    >>> int(visible_voxels(np.random.default_rng(0), (4, 4, 10), block=2, keep=0.6).sum()) // 8
    12
    """
    grid = [side // block for side in shape]
    count = math.prod(grid)
    hidden = math.ceil(round((1 - keep) * count, 6))  # (1 - 0.7) * 10 is a hair over 3
    blocks = to_tensor((rng.permutation(count) >= hidden).reshape(grid))
    return repeat(blocks, "y x z -> (y dy) (x dx) (z dz)", dy=block, dx=block, dz=block)


def first_guess(image: Tensor, visible: Tensor, *, block: int) -> Tensor:
    """Zero the hidden voxels of a (batch, y, x, z) image, then fill them from the visible ones nearby.

    Holes at zero would swamp the faint ripples that the network is there to see.
    """
    sums = torch.stack([image * visible, visible], dim=1)
    offsets = torch.arange(-block - 1, block + 2, device=image.device)
    taps = torch.exp(-0.5 * (offsets / (0.45 * block)) ** 2).to(image)
    for axis in range(3):
        kernel = taps.view(1, 1, *(-1 if each == axis else 1 for each in range(3))).expand(2, -1, -1, -1, -1)
        sums = functional.conv3d(sums, kernel, padding="same", groups=2)
    return torch.where(visible > 0, image, sums[:, 0] / (sums[:, 1] + 1e-6))
