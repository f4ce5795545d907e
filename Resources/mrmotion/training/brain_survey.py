"""The recipe of ``models/brain-survey.npz``, the network behind the brain mask.

    python -m mrmotion.training.brain_survey DATA -o brain-survey.npz

DATA holds ``manifest.tsv``; its ``train`` scans in ``heads/`` (with ``masks/``) and ``ixi-2mm/`` (with
``labels/``) are used.
"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from mrmotion.scans.files import atomic_write
from mrmotion.scans.io import load_scan
from mrmotion.scans.survey import FORMAT_VERSION, LAYERS, network
from mrmotion.training.brain_survey_data import Anatomy, anatomy_of, draw_example

BATCH = 2


class Stage(NamedTuple):
    """``rate`` scales the learning rate, and ``enhanced`` is the share of heads given contrast agent."""

    steps: int
    rate: float
    enhanced: float


STAGES = (Stage(2800, 1.0, 0.0), Stage(900, 0.35, 0.3))


def read_heads(data: Path) -> list[Anatomy]:
    with (data / "manifest.tsv").open(encoding="utf-8") as manifest:
        paths = [
            data / row["path"] for row in csv.DictReader(manifest, delimiter="\t") if row["use"] == "train"
        ]
    heads = []
    for path in paths:
        if path.parent.name == "heads":  # few, but from many scanners, so each counts three times
            heads += 3 * [
                anatomy_of(load_scan(path), load_scan(path.parent / "masks" / path.name), tight=False)
            ]
        elif path.parent.name == "ixi-2mm":
            heads.append(
                anatomy_of(load_scan(path), load_scan(path.parent / "labels" / path.name), tight=True)
            )
    return heads


def fit(heads: list[Anatomy], output: Path, *, stages: Sequence[Stage] = STAGES) -> None:
    """Train from scratch, and write the weights."""
    torch.manual_seed(0)
    weights = {}
    for name, (side, _, inputs, outputs) in LAYERS.items():
        fan_in = side**3 * inputs
        weights[f"{name}.weight"] = (torch.randn(outputs, fan_in) * 0.7 / fan_in**0.5).requires_grad_()
        weights[f"{name}.bias"] = torch.zeros(outputs, requires_grad=True)
    for seed, stage in enumerate(stages):
        train(weights, heads, stage, np.random.default_rng(seed))
    save(weights, output)


def save(weights: dict[str, torch.Tensor], output: Path) -> None:
    arrays: dict[str, Any] = {
        name: value.detach().numpy().astype(np.float16) for name, value in weights.items()
    }
    with atomic_write(output) as partial:
        np.savez(partial, version=FORMAT_VERSION, **arrays)


def train(
    weights: dict[str, torch.Tensor], heads: list[Anatomy], stage: Stage, rng: np.random.Generator
) -> None:
    hidden = [name for name in weights if name.endswith("weight") and name != "depth.weight"]
    matrices = [weights[name] for name in hidden]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.Adam([value for name, value in weights.items() if name not in hidden])
    for step in trange(1, stage.steps + 1, mininterval=30):
        examples = [draw_example(heads, rng, stage.enhanced) for _ in range(BATCH)]
        _loss(weights, *(torch.from_numpy(np.array(part)) for part in zip(*examples, strict=True))).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        rate = stage.rate * min(step / 40, 1 - (step - 1) / stage.steps)
        adam.param_groups[0]["lr"] = 0.003 * rate
        adam.step()
        adam.zero_grad()
        for matrix, momentum in zip(matrices, momenta, strict=True):
            _muon_step(matrix, momentum, 0.015 * rate)


def convolve(features: torch.Tensor, name: str, weights: dict[str, torch.Tensor]) -> torch.Tensor:
    """One layer in torch, on [batch, x, y, z, channel]."""
    side, stride, inputs, outputs = LAYERS[name]
    kernel = weights[f"{name}.weight"].view(outputs, side, side, side, inputs).movedim(-1, 1)
    bias = weights[f"{name}.bias"]
    convolved = functional.conv3d(features.movedim(-1, 1), kernel, bias, stride, (side - stride) // 2)
    return convolved.movedim(1, -1)


@torch.no_grad()
def _muon_step(matrix: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Step along the orthogonalised momentum. torch's own Muon works in bfloat16, which most CPUs emulate."""
    assert matrix.grad is not None
    momentum.mul_(0.92).add_(matrix.grad)
    update = matrix.grad + 0.92 * momentum
    tall = update.shape[0] > update.shape[1]
    update = (update.T if tall else update) / (update.norm() + 1e-12)
    for _ in range(5):  # Newton-Schulz iterations
        gram = update @ update.T
        update = 3.4445 * update + (-4.775 * gram + 2.0315 * gram @ gram) @ update
    matrix.mul_(1 - 0.02 * rate).sub_(update.T if tall else update, alpha=rate)
    matrix.grad = None


def _loss(weights: dict[str, torch.Tensor], inputs: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    depth = network(inputs, lambda name, features: convolve(features, name, weights))
    # Beyond the level at which the target is clipped, any larger distance is as right.
    depth = torch.where((target.abs() == 1) & (depth * target > 1), target, depth)
    return functional.smooth_l1_loss(depth, target, beta=0.15)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    fit(read_heads(arguments.data), arguments.output)
