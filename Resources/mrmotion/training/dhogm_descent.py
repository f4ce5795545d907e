"""The descent that both of the check's networks learn by."""

from collections.abc import Callable, Iterable

import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn


def descent(
    weights: Iterable[nn.Parameter],
    steps: int,
    *,
    rate: float,
    decay: float,
    rise: int,
    fall: float,
    clip: float,
) -> Callable[[Tensor], None]:
    """What takes one of ``steps`` steps down a loss.

    The rate rises for ``rise`` steps, and falls to zero over the last share ``fall`` of them all.
    """
    parameters = list(weights)
    optimiser = SOAP(parameters, rate, (0.95, 0.99), weight_decay=decay, precondition_frequency=25)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / min(rise, steps / 5), 1, (1 - step / steps) / fall)
    )

    def step(loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, clip)
        optimiser.step()
        schedule.step()

    return step
