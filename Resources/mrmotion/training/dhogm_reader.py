"""Train the plane reader on simulated brains, whose error is known plane by plane."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.dhogm.error_filter import USUAL_ERROR
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.plane_reader import CHANNELS, WINDOWS, reader_inputs, run_reader
from mrmotion.measures.planes import PLANES, RINGS
from mrmotion.training.dhogm_descent import descent
from mrmotion.training.dhogm_volumes import Spectrum

WIDTHS = (CHANNELS, 40, 48, 56, 56, 48, 2)
BATCH = 16
LEARNING_RATE = 3e-3
# With less, the reader learns the few heads by heart, and raises false alarms on others.
WEIGHT_DECAY = 0.35
# A brain this near its still self, in dB, is as much still as moved: no real head is perfectly still.
BORDERLINE = 38.0
# A mean square error that two planes can add unseen.
SLIGHT = 4e-6
PLANE_WEIGHT = 4.0
# Mirroring every axis conjugates the spectrum, which changes the sign of the fourth curve and its departure.
_CONJUGATE = torch.tensor([-1 if channel // RINGS.size in (3, 7) else 1 for channel in range(CHANNELS)])


def fit_reader(spectra: Iterable[Spectrum], steps: int) -> Network:
    inputs, errors = zip(*map(_lesson, spectra), strict=True)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    layers = [nn.Linear(n * window, m) for (n, m), window in zip(pairwise(WIDTHS), WINDOWS, strict=True)]
    for layer in layers[:-1]:
        nn.init.kaiming_normal_(layer.weight, a=0.5)
    # Being asked for each plane's error as well teaches far more for each brain than one verdict does.
    by_plane = nn.Linear(WIDTHS[-3], 1)
    parameters = nn.ModuleList([*layers, by_plane]).parameters()
    step = descent(parameters, steps, rate=LEARNING_RATE, decay=WEIGHT_DECAY, rise=50, fall=1 / 1.3, clip=1)
    for _ in range(steps):
        chosen = rng.integers(len(inputs), size=BATCH)
        flips = (rng.random((BATCH, 2)) < 0.5).tolist()
        batch = torch.stack(
            [mirror(inputs[i], across=a, along=b) for i, (a, b) in zip(chosen, flips, strict=True)]
        ).float()
        reader = Network(*zip(*((layer.weight.T, layer.bias) for layer in layers), strict=True))
        answers, planes = run_reader(reader, batch, torch)
        error = torch.stack([errors[index] for index in chosen])
        step(_loss(answers, by_plane(planes)[..., 0], batch[:, :, ::2, 0, -1], error))
    weights, biases = (
        tuple(layer.state_dict()[key].double().numpy().round(4).T for layer in layers)
        for key in ("weight", "bias")
    )
    return Network(weights, biases)


def _lesson(spectrum: Spectrum) -> tuple[Tensor, Tensor]:
    """The inputs, and the error of each two planes. The last pair also stands for all that are finer."""
    pairs = np.minimum(np.arange(spectrum.errors.size), PLANES - 1) // 2
    errors = np.bincount(pairs, spectrum.errors, PLANES // 2)
    return torch.from_numpy(reader_inputs(spectrum.planes)).half(), torch.from_numpy(errors).float()


def mirror(inputs: Tensor, *, across: bool, along: bool) -> Tensor:
    """The inputs of a brain that is mirrored ``across`` its planes' second axis, and ``along`` all three."""
    inputs = inputs.flip(-2).roll(1, -2) if across else inputs
    return inputs * _CONJUGATE.to(inputs) if along else inputs


def _loss(answers: Tensor, by_plane: Tensor, measured: Tensor, errors: Tensor) -> Tensor:
    """The choice among no motion and the three axes, the error's level, and the error of each plane."""
    total = errors.sum(dim=1) + 1e-9
    moved = torch.sigmoid((BORDERLINE + 10 * total.log10()) / 1.2)
    choice = functional.pad(answers[..., 0], (1, 0))
    verdict = functional.cross_entropy(choice, functional.pad(torch.stack([1 - moved, moved], 1), (0, 2)))
    level = moved * (answers[:, 0, 1] - (total / USUAL_ERROR**2 + 0.01).log() / 2) ** 2
    wanted = functional.pad((errors / SLIGHT).log1p()[:, None] / 2, (0, 0, 0, 2))
    planes = ((by_plane - wanted) ** 2 * measured).sum() / measured.sum()
    return verdict + level.mean() + PLANE_WEIGHT * planes
