"""The SOAP optimiser (Vyas et al. 2024), on stacks of like-shaped weights.

A MAMOC has hundreds of small weight tensors in few shapes. Taken one at a time, as libraries take them, their
update keeps a GPU waiting for longer than the network runs.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, MEMORY, WEIGHT_DECAY = 0.95, 0.99, 0.1
# The axes follow the gradients at each of the first steps, and later once in so many.
SETTLING, REFRESH = 10, 40
# Directions with under this share of the gradients' power are not told apart.
DAMPING = 1e-5


class Soap(torch.optim.Optimizer):
    """Adam along the principal axes of the rows and the columns of each weight's gradients.

    A kernel counts as a matrix with a row for each output. Biases get plain Adam.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float) -> None:
        alike = defaultdict(list)
        for weights in parameters:
            alike[(len(weights), weights[0].numel()) if weights.ndim > 1 else ()].append(weights)
        super().__init__([{"params": each} for each in alike.values()], {"lr": lr, "step": 0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights, group["step"] = group["params"], group["step"] + 1
            gradient = torch.cat([each.grad.flatten() for each in weights])
            if weights[0].ndim > 1:
                gradient = gradient.view(len(weights), len(weights[0]), -1)
            moves = _direction(self.state[weights[0]], gradient, group["step"]).flatten()
            parts = moves.split([each.numel() for each in weights])
            rate = group["lr"] * min(group["step"] / SETTLING, 1)
            torch._foreach_mul_(weights, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(weights, list(map(Tensor.view_as, parts, weights)), alpha=-rate)


def _direction(state: dict[str, Any], gradient: Tensor, step: int) -> Tensor:
    """Where to go from a (weight, row, column) gradient, or from a flat one."""
    sides = gradient.shape[1:]
    if not state:
        state["mean"], state["power"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
        state["axes"] = [
            torch.eye(side, device=gradient.device).repeat(len(gradient), 1, 1) for side in sides
        ]
        state["spreads"] = [torch.zeros_like(axes) for axes in state["axes"]]
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
    if sides:
        for spread, lines in zip(state["spreads"], (gradient, gradient.mT), strict=True):
            spread.baddbmm_(lines, lines.mT, beta=MEMORY, alpha=1 - MEMORY)
        rows, columns = state["axes"]
        gradient, mean = (rows.mT.bmm(each).bmm(columns) for each in (gradient, mean))
    power = state["power"].mul_(MEMORY).addcmul_(gradient, gradient, value=1 - MEMORY)
    unbiased = (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
    direction = (mean / power.sqrt().add_(1e-8)).mul_(unbiased)
    if sides:
        direction = rows.bmm(direction).bmm(columns.mT)
        if step <= SETTLING or step % REFRESH == 0:
            for side, spread in enumerate(state["spreads"]):
                state["axes"][side], order = _refined(state["axes"][side], spread)
                state["power"] = state["power"].take_along_dim(order.unsqueeze(2 - side), 1 + side)
    return direction


def _refined(axes: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
    """One round of subspace iteration: better axes, strongest first, and the old one that each came from."""
    place = "cpu" if axes.is_mps else axes.device  # MPS has no float64
    old, spread = (each.to(place).double() for each in (axes, spread))
    total = spread.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]
    new = spread @ old / (total + 1e-30) + DAMPING * old
    order = (old * new).sum(dim=1).argsort(dim=1, descending=True, stable=True)
    new = new.take_along_dim(order[:, None], 2)
    # Unlike QR, Cholesky's way to orthonormal columns takes a whole stack at once on a GPU.
    factor = torch.linalg.cholesky_ex(new.mT @ new).L
    new = torch.linalg.solve_triangular(factor.mT, new, upper=True, left=False)
    return new.float().to(axes.device).contiguous(), order.to(axes.device)
