"""Test-time prediction: the mean of several masked passes, and their spread."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrmotion.mamoc.devices import exact
from mrmotion.mamoc.masking import visible_voxels
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.spectra import survey

# Each pass sees the head in another mirror, which costs nothing and makes the passes differ more.
MIRRORS = [(), (0, 1, 2), (0,), (1, 2), (1,), (0, 2), (2,), (0, 1)]
# How many passes each kind of device tries at once.
BATCHES = {"cuda": 8}


class _Pass(NamedTuple):
    mirror: tuple[int, ...]
    seed: int


@torch.no_grad()
def predict(
    network: Mamoc,
    image: Tensor,
    brain: Tensor,
    *,
    passes: int,
    keep: float,
    hidden_vote: float,
    step: Callable[[int], None] | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean change to a (y, x, z) image over ``passes`` passes, and its standard deviation.

    Each pass sees a share ``keep`` of the blocks. The masks are seeded, so the same call gives the same
    result. ``step`` is told of each of a pass's `Mamoc.steps`, and how many passes took it together.

    A CUDA device runs in half precision, and takes as many passes at once as its memory allows.
    """
    rng = np.random.default_rng(0)
    waiting = [_Pass(MIRRORS[index % len(MIRRORS)], int(rng.integers(2**32))) for index in range(passes)]
    size = BATCHES.get(image.device.type, 1)
    votes, total, squares = (torch.zeros_like(image) for _ in range(3))
    while batch := waiting[:size]:
        try:
            with torch.autocast("cuda", torch.float16) if image.is_cuda else nullcontext():
                changes = _run(network, image, brain, batch, keep, step)
        except torch.cuda.OutOfMemoryError:
            if len(batch) == 1:
                raise
            size = len(batch) // 2
            continue
        del waiting[:size]
        for change, visible in changes:
            vote = visible.clamp(min=hidden_vote)
            votes += vote
            total += vote * change
            squares += vote * change.square()
    mean = total / votes
    return mean, (squares / votes - mean.square()).clamp(min=0).sqrt()


def _run(
    network: Mamoc,
    image: Tensor,
    brain: Tensor,
    batch: Sequence[_Pass],
    keep: float,
    step: Callable[[int], None] | None,
) -> list[tuple[Tensor, Tensor]]:
    """Each pass's change, and the voxels that it saw."""

    def mirrored(volumes: Iterable[Tensor]) -> Tensor:
        return torch.stack([volume.flip(each.mirror) for volume, each in zip(volumes, batch, strict=False)])

    seen, visible = mirrored(repeat(image)), None
    if keep < 1:
        options: dict[str, Any] = {"block": network.config.block, "keep": keep}
        masks = [visible_voxels(np.random.default_rng(each.seed), image.shape, **options) for each in batch]
        visible = torch.stack(masks).to(image)
    with exact(image):
        evidence = survey(seen, mirrored(repeat(brain)))
    changes = mirrored(network(seen, evidence, visible, step and partial(step, len(batch))) - seen)
    return list(
        zip(changes, image.new_ones(len(batch)) if visible is None else mirrored(visible), strict=True)
    )
