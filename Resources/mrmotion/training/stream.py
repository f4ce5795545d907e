"""The examples of each step. They depend on the step's number alone, so that a run resumes exactly."""

import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mrmotion.mamoc.masking import visible_voxels
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.pair import Pair
from mrmotion.training.patches import Batch, Source, layered, random_batch, source
from mrmotion.training.recipe import Phase
from mrmotion.training.simulated_pairs import simulated_pair
from mrmotion.training.varied_pairs import varied_pair

# Each of the first steps adds a pair of its own to the pool.
FIRST_PAIRS = 48
# How many pairs each worker may make ahead of need.
AHEAD = 8


@dataclass(frozen=True)
class Examples:
    """Still heads to simulate motion on, at ``voxel_size`` millimetres if that is set, and real pairs."""

    heads: Sequence[Anatomy]
    pairs: Sequence[Pair] = ()
    voxel_size: float = 0


class Stream(Dataset[tuple[Tensor, Tensor]]):
    """Numbered fresh pairs, simulated or varied from real ones, and the batches that are cut from them.

    Without ``motion``, as in pre-training, a patch is its own target. ``rank`` tells processes apart.
    """

    def __init__(self, examples: Examples, phase: Phase, *, block: int, motion: bool, rank: int = 0):
        self.examples, self.phase, self.block, self.motion, self.rank = examples, phase, block, motion, rank
        self.fresh_share = 1 - phase.real * (1 - phase.varied)

    # On one thread, so that sums round the same way in a worker as without one.
    @threadpool_limits.wrap(limits=1, user_api="blas")
    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        phase, examples = self.phase, self.examples
        rng = np.random.default_rng([phase.seed, self.rank, number, 1])
        if rng.random() * self.fresh_share < phase.real * phase.varied:
            real = examples.pairs[int(rng.integers(len(examples.pairs)))]
            return layered(varied_pair(rng, real, diverse=phase.diverse))
        pair = simulated_pair(
            rng,
            examples.heads,
            motion=self.motion,
            grain=phase.grain,
            voxel_size=examples.voxel_size,
            diverse=phase.diverse,
        )
        return layered(pair if self.motion else Pair(pair.still, pair.still, pair.brain))

    def batches(
        self, device: torch.device, *, start: int = 0, workers: int = 0
    ) -> Generator[tuple[Batch, Tensor | None], None, None]:
        """Each step's patches from ``start`` on, and which of their voxels are visible."""
        phase, pairs = self.phase, self.examples.pairs

        @cache
        def real(index: int) -> Source:
            # There can be more of them than a GPU holds.
            layers, brain = layered(pairs[index])
            return source(layers, brain, device)._replace(layers=layers)

        for step, pool in enumerate(self._pools(device, start, workers), start=start):
            rng = np.random.default_rng([phase.seed, self.rank, step])
            sources = [
                pool[int(rng.integers(len(pool)))]
                if rng.random() < self.fresh_share
                else real(int(rng.integers(len(pairs))))
                for _ in range(phase.batch)
            ]
            batch, visible = random_batch(rng, sources, phase.patch), None
            if rng.random() < phase.masked:
                keeps = rng.uniform(*phase.keep, size=phase.batch)
                masks = [visible_voxels(rng, phase.patch, block=self.block, keep=keep) for keep in keeps]
                visible = torch.stack(masks).to(device)
            yield batch, visible

    def _pools(self, device: torch.device, start: int, workers: int) -> Iterator[Sequence[Source]]:
        """For each step, the newest fresh pairs. They wait on the device, since each gives many patches."""
        pool: deque[Source] = deque(maxlen=self.phase.pool)
        made = max(self._needed(start) - self.phase.pool, 0)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=count(made),
            num_workers=workers,
            prefetch_factor=AHEAD if workers else None,
            # Started any other way, each worker gets its own copy of every real pair.
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
            pin_memory=device.type == "cuda",
        )
        fresh = iter(loader)
        for step in count(start):
            while made < self._needed(step):
                layers, brain = next(fresh)
                pool.append(source(layers, brain, device))
                made += 1
            yield pool

    def _needed(self, step: int) -> int:
        """How many fresh pairs have been made by a step."""
        if not self.fresh_share:
            return 0
        return int(step * self.phase.batch * self.fresh_share / self.phase.reuse) + min(step + 1, FIRST_PAIRS)
