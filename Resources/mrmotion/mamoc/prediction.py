"""Test-time prediction: the mean of several masked passes, and their spread."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from mrmotion.mamoc.masking import visible_voxels
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.spectra import survey

# Each pass sees the head in another mirror, which costs nothing and makes the passes differ more.
MIRRORS = [(), (1, 2, 3), (1,), (2, 3), (2,), (1, 3), (3,), (1, 2)]


@torch.no_grad()
def predict(
    network: Mamoc,
    image: Tensor,
    brain: Tensor,
    *,
    passes: int,
    keep: float,
    hidden_vote: float,
    step: Callable[[], None] | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean change to a (y, x, z) image over ``passes`` passes, and its standard deviation.

    Each pass sees a share ``keep`` of the blocks. The masks are seeded, so the same call gives the same
    result. ``step`` is called `Mamoc.steps` times a pass.
    """
    rng = np.random.default_rng(0)
    votes, total, squares = (torch.zeros_like(image) for _ in range(3))
    for index in range(passes):
        mirror = MIRRORS[index % len(MIRRORS)]
        seen, inside = image[None].flip(mirror), brain[None].flip(mirror)
        visible = None
        if keep < 1:
            visible = visible_voxels(rng, image.shape, block=network.config.block, keep=keep)[None].to(image)
        change = (network(seen, survey(seen, inside), visible, step) - seen).flip(mirror)[0]
        vote = 1.0 if visible is None else visible.flip(mirror)[0].clamp(min=hidden_vote)
        votes += vote
        total += vote * change
        squares += vote * change.square()
    mean = total / votes
    return mean, (squares / votes - mean.square()).clamp(min=0).sqrt()
