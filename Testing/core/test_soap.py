import pytest
import pytorch_optimizer
import torch
from torch import nn

from mrmotion.training import soap


def loss_left(make_optimiser, steps=300):
    """Two like-shaped layers, each fitted to inputs whose principal axes differ 300-fold in size."""
    torch.manual_seed(0)
    layers = nn.ModuleList(nn.Conv1d(6, 4, 2) for _ in range(2))
    inputs = [
        (torch.randn(200, 12) * torch.logspace(0, -2.5, 12) @ torch.linalg.qr(torch.randn(12, 12)).Q)
        for _ in layers
    ]
    targets = [each @ torch.randn(12, 4) / 3 for each in inputs]
    optimiser = make_optimiser(layers.parameters())
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = optimiser.param_groups[-1]["lr"] = 0.03 * (1 - step / steps)
        optimiser.zero_grad()
        parts = zip(layers, inputs, targets, strict=True)
        loss = sum((layer(x.view(-1, 6, 2))[..., 0] - y).square().mean() for layer, x, y in parts)
        loss.backward()
        optimiser.step()
    return loss.item()


def test_it_beats_adam_on_a_skewed_problem_as_the_librarys_does():
    options = {"betas": (soap.MOMENTUM, soap.MEMORY), "weight_decay": soap.WEIGHT_DECAY}
    ours = loss_left(lambda weights: soap.Soap(weights, lr=0))
    assert ours < loss_left(lambda weights: torch.optim.AdamW(weights, **options)) / 3
    assert ours < 1.5 * loss_left(lambda weights: pytorch_optimizer.SOAP(weights, **options))


@pytest.mark.parametrize("size", [0.0, 1e-12, 1.0])
def test_the_axes_stay_orthonormal_whatever_the_gradient(size):
    torch.manual_seed(0)
    weights = nn.Parameter(torch.zeros(5, 40))
    optimiser, gradient = soap.Soap([weights], lr=1e-3), size * torch.outer(torch.randn(5), torch.randn(40))
    for _ in range(2 * soap.REFRESH):
        weights.grad = gradient
        optimiser.step()
    for axes in optimiser.state[weights]["axes"]:
        assert torch.allclose(axes.mT @ axes, torch.eye(axes.shape[1]), atol=1e-3)
    assert weights.isfinite().all()
