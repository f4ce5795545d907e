"""The examples of each step. They depend on the step's number alone, so that a run resumes exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from mrmotion.mamoc.masking import visible_voxels
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.pair import Pair
from mrmotion.training.patches import Batch, random_batch
from mrmotion.training.recipe import Phase
from mrmotion.training.simulated_pairs import simulated_pair
from mrmotion.training.varied_pairs import varied_pair

# How many simulations are in use at once. A step's patches are drawn from these, and the oldest is retired.
POOL = 48


@dataclass(frozen=True)
class Examples:
    """Still heads to simulate motion on, at ``voxel_size`` millimetres if that is set, and real pairs."""

    heads: Sequence[Anatomy]
    pairs: Sequence[Pair] = ()
    voxel_size: float = 0


class Stream(Dataset[tuple[Batch, Tensor | None]]):
    """Each step's patches, and which of their voxels are visible.

    Without ``motion``, as in pre-training, a patch is its own target. ``rank`` tells processes apart. Each
    of a process's ``lanes`` (its loader's workers) takes every so-manyth step, with simulations of its own.
    """

    def __init__(
        self, examples: Examples, phase: Phase, *, block: int, motion: bool, rank: int = 0, lanes: int = 1
    ):
        self.examples, self.phase, self.block, self.motion = examples, phase, block, motion
        self.rank, self.lanes = rank, lanes
        self._pool: dict[tuple[int, int], Pair] = {}

    def __getitem__(self, step: int) -> tuple[Batch, Tensor | None]:
        phase = self.phase
        rng = np.random.default_rng([phase.seed, self.rank, step])
        turn, lane = divmod(step, self.lanes)
        newest = turn * phase.batch // phase.reuse + min(turn, POOL)
        oldest = max(newest - POOL, 0)
        self._pool = {key: pair for key, pair in self._pool.items() if key[1] >= oldest}
        pairs = [
            self._real(rng)
            if rng.random() < phase.real
            else self._simulation(lane, int(rng.integers(oldest, newest + 1)))
            for _ in range(phase.batch)
        ]
        batch = random_batch(rng, pairs, phase.patch)
        if rng.random() >= phase.masked:
            return batch, None
        keeps = rng.uniform(*phase.keep, size=phase.batch)
        return batch, torch.stack(
            [visible_voxels(rng, phase.patch, block=self.block, keep=keep) for keep in keeps]
        )

    def _real(self, rng: np.random.Generator) -> Pair:
        pair = self.examples.pairs[int(rng.integers(len(self.examples.pairs)))]
        return varied_pair(rng, pair) if self.phase.varied and rng.random() < self.phase.varied else pair

    def _simulation(self, lane: int, number: int) -> Pair:
        if (lane, number) not in self._pool:
            rng = np.random.default_rng([self.phase.seed, self.rank, lane, number, 1])
            heads, voxel_size = self.examples.heads, self.examples.voxel_size
            pair = simulated_pair(
                rng, heads, motion=self.motion, grain=self.phase.grain, voxel_size=voxel_size
            )
            self._pool[lane, number] = pair if self.motion else Pair(pair.still, pair.still, pair.brain)
        return self._pool[lane, number]
