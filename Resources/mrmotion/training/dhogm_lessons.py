"""An endless supply of strips for the filters to learn from, each with its own motion and scanner."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch

from mrmotion.dhogm.error_filter import COLUMNS, filter_inputs
from mrmotion.training.anatomy import Anatomy, random_anatomy
from mrmotion.training.dhogm_poses import WIDTH, Poses, random_poses
from mrmotion.training.dhogm_strips import image_strip, random_track

ROWS = 128
COARSE_SHARE = 0.25
# Millimetres along a strip, times columns.
LEAST_BRAIN = 2200


@dataclass(frozen=True, eq=False)
class Lesson:
    """One strip's `filter_inputs`, still and then moved; and its brain and signed ``error`` by the pixel.

    The two differ by the motion alone, so that anatomy and the scanner cancel in what is learned.
    """

    inputs: np.ndarray
    inside: np.ndarray
    error: np.ndarray


def lessons(anatomies: Sequence[Anatomy], rng: np.random.Generator) -> Iterator[Lesson]:
    """The dearer a step of the simulation, the more often its result is used."""
    noise = rng.standard_normal((400, 3, 3 * WIDTH, 2), np.float32).view(np.complex64)[..., 0]
    tracks = _reused(rng, (random_track(rng) for _ in count()), 40, 1000)
    strips = (
        image_strip(rng, poses, next(tracks), noise)
        for poses in _reused(rng, _poses(rng, anatomies), 12, 300)
    )
    for layers, side in _reused(rng, strips, 3, 1500):
        cut = _cut(rng, layers)
        inside = cut[-1] > 0.5
        inputs = np.array([filter_inputs(slices, inside, side) for slices in (cut[:3], cut[3:6])])
        yield Lesson(inputs, inside, cut[6] * inside)


def _reused[Item](rng: np.random.Generator, source: Iterator[Item], times: int, kept: int) -> Iterator[Item]:
    """Each item about so many ``times``, in random order, while it is among the latest ``kept``."""
    pool: deque[Item] = deque(maxlen=kept)
    for item in source:
        pool.append(item)
        # While the pool is small, the same few would otherwise be seen over and over.
        for index in rng.integers(len(pool), size=min(times, 1 + len(pool) // 4)):
            yield pool[index]


def _poses(rng: np.random.Generator, anatomies: Sequence[Anatomy]) -> Iterator[Poses]:
    while True:
        poses = random_poses(rng, random_anatomy(rng, anatomies, COARSE_SHARE))
        if poses.inside.sum() * poses.side > LEAST_BRAIN:
            yield poses


def _cut(rng: np.random.Generator, layers: np.ndarray) -> np.ndarray:
    """ROWS by COLUMNS of a strip's layers, flipped, and at times turned as by registration."""
    brain = np.flatnonzero(layers[-1].any(axis=1))
    ends = sorted([brain[0] - 2, brain[-1] + 3 - ROWS])
    top = int(np.clip(rng.integers(ends[0], ends[1] + 1), 0, layers.shape[1] - ROWS))
    layers = layers[:, top : top + ROWS]
    if rng.random() < 0.3:
        angle, aspect = rng.uniform(-0.3, 0.3) * rng.random(), ROWS / WIDTH
        turn = [[np.cos(angle), aspect * np.sin(angle), 0], [-np.sin(angle) / aspect, np.cos(angle), 0]]
        grid = torch.nn.functional.affine_grid(
            torch.tensor([turn], dtype=torch.float32), [1, *layers.shape], False
        )
        layers = layers.copy()
        layers[-1, [0, -1]] = layers[-1, :, 0] = layers[-1, :, -1] = 0
        layers = torch.nn.functional.grid_sample(
            torch.from_numpy(layers)[None], grid, padding_mode="border", align_corners=False
        )[0].numpy()
    margin = (WIDTH - COLUMNS) // 2
    return layers[:, :: rng.choice([-1, 1]), margin:-margin][:, :, :: rng.choice([-1, 1])]
