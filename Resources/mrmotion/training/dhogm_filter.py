"""Train the error filters on simulated motion, whose error is known from place to place."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from mrmotion.dhogm.error_filter import CELL, CHANNELS, KERNELS, USUAL_ERROR, padding
from mrmotion.dhogm.network import Network
from mrmotion.training.dhogm_descent import descent
from mrmotion.training.dhogm_lessons import Lesson

WIDTHS = (CHANNELS, 32, 48, 48, 64, 64)
BATCH = 10
LEARNING_RATE = 3e-3
# A strip this near its still self, in dB, is as much still as moved: no real head is perfectly still.
BORDERLINE = 38.5


class Filters(nn.Module):
    """`run_filters`, in torch and for a batch."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.ModuleList(
            nn.Conv2d(before, after, kernel, stride, padding(kernel, stride), bias=False)
            for (before, after), (kernel, stride) in zip(pairwise(WIDTHS), KERNELS, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(width, momentum=0.02) for width in WIDTHS[1:])
        self.joint, self.last = nn.Conv2d(2 * WIDTHS[-1], WIDTHS[-1], 1), nn.Conv2d(WIDTHS[-1], 2, 1)
        for layer in (*self.local, self.joint):
            nn.init.kaiming_normal_(layer.get_parameter("weight"), nonlinearity="relu")

    def forward(self, inputs: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
        """From (strip, row, column, channel) to (strip, odds and level, row, column)."""
        values = inputs.permute(0, 3, 1, 2)
        for layer, norm in zip(self.local, self.norms, strict=True):
            values = norm(layer(values)).relu_()
        mean = _over_brain(values, shares[:, None])[..., None, None]
        return self.last(self.joint(torch.cat([values, mean.expand_as(values)], 1)).relu_())

    def export(self) -> Network:
        self.eval()
        fuse: Callable[..., nn.Module] = nn.utils.fuse_conv_bn_eval
        layers = [*map(fuse, self.local, self.norms), self.joint, self.last]
        weights, biases = (
            [layer.state_dict()[key].double().numpy().round(4) for layer in layers]
            for key in ("weight", "bias")
        )
        return Network(tuple(w.transpose(2, 3, 1, 0).reshape(-1, len(w)) for w in weights), tuple(biases))


def fit_filters(
    lessons: Iterator[Lesson], steps: int, *, report: Callable[[float], None] = lambda loss: None
) -> Network:
    torch.manual_seed(0)
    filters = Filters().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    step = descent(
        filters.parameters(), steps, rate=LEARNING_RATE, decay=0.08, rise=100, fall=1 / 1.5, clip=2
    )
    for _ in range(steps):
        batch = zip(*(vars(lesson).values() for lesson in islice(lessons, BATCH)), strict=True)
        inputs, inside, error = (torch.from_numpy(np.stack(each)).float() for each in batch)
        shares, squares = (functional.avg_pool2d(each, CELL) for each in (inside, error**2))
        answers = filters(inputs.flatten(0, 1), shares.repeat_interleave(2, 0))
        loss = _loss(answers.unflatten(0, (BATCH, 2)), shares, squares)
        step(loss)
        report(loss.item())
    return filters.export()


def _over_brain(values: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    return (values * shares).sum((-2, -1)) / (shares.sum((-2, -1)) + 1e-6)


def _loss(answers: torch.Tensor, shares: torch.Tensor, squares: torch.Tensor) -> torch.Tensor:
    """The strip's mean odds are what counts, so the filters may pool faint evidence over it.

    ``answers`` is (lesson, still and moved, odds and level, row, column).
    """
    odds, levels = _over_brain(answers[:, :, 0], shares[:, None]), answers[:, 1, 1]
    psnr = -10 * torch.log10(squares.sum((1, 2)) / (shares.sum((1, 2)) + 1e-6) + 1e-9)
    moved = torch.sigmoid((BORDERLINE - psnr) / 1.2)
    whole = functional.binary_cross_entropy_with_logits(odds, torch.stack([0 * moved, moved], 1))

    power, area = (functional.avg_pool2d(each, (3, 1), 1, (1, 0)) for each in (squares, shares))
    wanted = torch.log(power / (area + 1e-6) / USUAL_ERROR**2 + 0.01) / 2
    return whole + 0.8 * (moved * _over_brain((levels - wanted) ** 2, shares)).mean()
