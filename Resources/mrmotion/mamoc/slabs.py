"""Running a local layer over a whole head a few slices at a time.

A head's tokens fill 150 MB, and each step of a layer would ask the system for as much again. Slabs reuse one
another's memory, and give the same result. Training and GPUs take the volume whole.
"""

from collections.abc import Callable

import torch
from torch import Tensor

# The size of a slab of a layer's first input. On much smaller ones, torch falls back on a slow convolution.
SLAB_BYTES = 16 * 2**20


def in_slabs(
    layer: Callable[..., Tensor], *inputs: Tensor, reach: int = 0, unit: int = 1, overwrite: bool = False
) -> Tensor:
    """``layer(*inputs)``, for (batch, y, ...) volumes that span the same length of y, however finely.

    Slabs are cut between groups of ``unit`` slices of the coarsest input, and a result may depend on
    ``reach`` such groups to either side. With ``overwrite``, the result may take the first input's place.
    """
    first = inputs[0]
    if torch.is_grad_enabled() or not first.is_cpu or first.nbytes <= SLAB_BYTES:
        return layer(*inputs)
    length = min(each.shape[1] for each in inputs) // unit
    step = max(SLAB_BYTES * length // first.nbytes, reach, 1)

    def slab_from(start: int) -> Tensor:
        low, stop = max(start - reach, 0), min(start + step, length)
        high = min(stop + reach, length)
        slab = layer(*(_cut(each, low, high, length) for each in inputs))
        return _cut(slab, start - low, stop - low, high - low)

    slab = slab_from(0)
    fineness = slab.shape[1] // min(step, length)
    whole = first if overwrite else slab.new_empty(len(slab), fineness * length, *slab.shape[2:])
    for start in range(0, length, step):
        # The next slab reads this one's edge, so it is made before this one is written.
        following = slab_from(start + step) if start + step < length else slab
        whole.narrow(1, fineness * start, slab.shape[1]).copy_(slab)
        slab = following
    return whole


def _cut(volume: Tensor, start: int, stop: int, length: int) -> Tensor:
    """The part of a volume from ``start`` to ``stop``, when the whole measures ``length``."""
    return volume[:, start * volume.shape[1] // length : stop * volume.shape[1] // length]
