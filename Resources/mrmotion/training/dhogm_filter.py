"""Train the error filters on simulated motion, whose error is known from place to place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy import ndimage
from torch import nn

from mrmotion.dhogm.error_filter import (
    CHANNELS,
    FAINT,
    KERNELS,
    OFFSET,
    SLICES,
    at_outputs,
    filter_inputs,
    take_slabs,
)
from mrmotion.dhogm.network import Network
from mrmotion.measures.ripple import Ripple, find_ripple
from mrmotion.training.dhogm_cases import Case

WIDTHS = (CHANNELS, 20, 20, 20, 1)
PATCH = (88, 58)
BATCH = 24
# The true error is averaged in cells of this many voxels, then smoothed over a cell.
CELL = 8


@dataclass(frozen=True, eq=False)
class Lesson:
    """Slabs, as in `Slabs`, with the ``level`` that the filters should give at each pixel."""

    image: np.ndarray
    inside: np.ndarray
    level: np.ndarray
    side: float


def lessons_of(case: Case) -> list[Lesson]:
    """Moved slabs along their true axis, or still ones along every axis. Real motion's error is unknown."""
    ripple = find_ripple(case.head)
    if case.damage is None or case.axis is None:
        axes = range(3 if case.truth.score == 1 else 0)
        return [lesson for axis in axes for lesson in _lessons(ripple, axis, None, None, SLICES // 2)]
    affine = case.head.scan.affine
    voxels = np.linalg.solve(affine[:3, :3], (case.damage.points - affine[:3, 3]).T).T
    return _lessons(ripple, case.axis, (voxels - ripple.corner) / ripple.step, case.damage.errors, SLICES)


def _lessons(
    ripple: Ripple, axis: int, voxels: np.ndarray | None, errors: np.ndarray | None, count: int
) -> list[Lesson]:
    shape = np.array(ripple.image.shape) // CELL + 1
    level = np.zeros(shape)
    if voxels is not None and errors is not None:
        cells = np.ravel_multi_index(tuple((voxels // CELL).astype(int).T), shape, mode="clip")
        power, samples = (
            ndimage.gaussian_filter(np.bincount(cells, w, level.size).astype(float).reshape(shape), 1)
            for w in (errors**2, None)
        )
        level = np.log1p(np.sqrt(power / (samples + 1e-6)) / FAINT)
    lessons = []
    for slabs in take_slabs(ripple, axis, count):
        rows, columns = (
            (np.arange(n) - int(offset)) // CELL
            for n, offset in zip(slabs.inside.shape[1:], OFFSET, strict=True)
        )
        wanted = (
            level.transpose(slabs.axes)[slabs.indices // CELL]
            .take(rows, 1, mode="clip")
            .take(columns, 2, mode="clip")
        )
        room = [(0, 0), *((0, max(p + 2 - n, 0)) for p, n in zip(PATCH, wanted.shape[1:], strict=True))]
        lessons.append(
            Lesson(
                np.pad(slabs.image, [*room, (0, 0)]).astype("f2"),
                np.pad(slabs.inside, room),
                np.pad(wanted, room).astype("f2"),
                slabs.side,
            )
        )
    return lessons


def fit_filters(
    lessons: Sequence[Lesson],
    steps: int,
    *,
    seed: int = 0,
    report: Callable[[float], None] = lambda loss: None,
) -> Network:
    """Each patch's mean level is fitted, so that the filters may pool faint evidence over it."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    layers = [
        nn.Conv2d(a, b, kernel, stride)
        for (a, b), (kernel, stride) in zip(pairwise(WIDTHS), KERNELS, strict=True)
    ]
    norms = [nn.BatchNorm2d(width, momentum=float(np.clip(30 / steps, 0.02, 0.5))) for width in WIDTHS[1:-1]]
    stack = [part for layer, norm in zip(layers, norms, strict=False) for part in (layer, norm, nn.ReLU())]
    network = nn.Sequential(*stack, layers[-1]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=steps, pct_start=0.1)
    # Coarse voxels make small slabs, which would otherwise be seen over and over.
    shares = np.sqrt([lesson.inside[0].size for lesson in lessons])
    noise = rng.standard_normal((2 * PATCH[0], 2 * PATCH[1], 3), np.float32)
    for chosen in rng.choice(len(lessons), (steps, BATCH), p=shares / shares.sum()):
        image, inside, level = map(
            np.stack, zip(*(_patch(lessons[i], rng, noise) for i in chosen), strict=True)
        )
        sides = np.array([lessons[i].side for i in chosen], np.float32)[:, None, None]
        output = network(torch.from_numpy(filter_inputs(image, inside, sides)).permute(0, 3, 1, 2))[:, 0]
        weight, wanted = (
            torch.tensor(at_outputs(a, output.shape), dtype=torch.float32) for a in (inside, level)
        )
        miss, area = (output - wanted) * weight, weight.sum((1, 2))
        loss = (
            (miss.sum((1, 2)) ** 2 / area.clamp(min=1)).sum() + 0.03 * (miss**2).sum()
        ) / area.sum().clamp(min=1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        report(loss.item())
    network.eval()
    fused = [*map(nn.utils.fuse_conv_bn_eval, layers, norms), layers[-1]]
    weights = tuple(
        layer.weight.detach().permute(2, 3, 1, 0).flatten(0, 2).double().numpy().round(5) for layer in fused
    )
    return Network(weights, tuple(np.array(layer.state_dict()["bias"].tolist()).round(5) for layer in fused))


def _patch(lesson: Lesson, rng: np.random.Generator, noise: np.ndarray) -> tuple[np.ndarray, ...]:
    """A random patch, flipped, with other contrast and noise."""
    slab = rng.integers(len(lesson.image))
    top, left = (rng.integers(1, n - p) for n, p in zip(lesson.inside.shape[1:], PATCH, strict=True))

    def cut(array: np.ndarray, row: int, column: int) -> np.ndarray:
        return array[row : row + PATCH[0], column : column + PATCH[1]]

    image = np.abs(cut(lesson.image[slab], top, left).astype(np.float32))
    image = np.float32(np.exp(rng.normal(0, 0.08))) * image ** np.float32(np.exp(rng.normal(0, 0.2)))
    if rng.random() < 0.3:
        image += np.float32(rng.uniform(0, 0.04)) * cut(noise, *rng.integers(PATCH))
    # Simulated motion shifts the brain within its mask, which must not give it away.
    inside = cut(lesson.inside[slab], *np.add((top, left), rng.integers(-1, 2, 2)))
    flips = tuple(np.flatnonzero(rng.random(2) < 0.5).tolist())
    return tuple(np.flip(array, flips) for array in (image, inside, cut(lesson.level[slab], top, left)))
