"""Training samples a second, for the shipped recipe's fine-tuning on the sample head.

A run begins by filling a pool of simulations, so a short one would understate the rate. Simulating and
learning are timed apart, and added in the recipe's proportion.
"""

import numpy as np
import torch

from benchmarks.speed.timing import print_table, seconds_of
from mrmotion import samples
from mrmotion.mamoc.network import Mamoc
from mrmotion.scans.head import examine
from mrmotion.training import objective
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.patches import random_batch
from mrmotion.training.recipe import load_recipe
from mrmotion.training.simulated_pairs import simulated_pair

SIMULATIONS = 8
STEPS = 30  # the optimiser refreshes its preconditioner once in as many

torch.set_flush_denormal(True)
recipe, rng = load_recipe("shipped"), np.random.default_rng(0)
phase, network = recipe.phases["finetune"], Mamoc(recipe.network)
optimiser = objective.make_optimiser(network.parameters(), phase)
heads, pairs = [Anatomy(examine(samples.STILL))], []


def simulate():
    pairs.append(simulated_pair(rng, heads, motion=True, grain=phase.grain))


def step():
    batch = random_batch(rng, rng.choice(pairs, phase.batch), phase.patch)
    optimiser.zero_grad()
    objective.loss(objective.predicted(network, batch, None), batch, phase).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
    optimiser.step()


simulating = np.mean([seconds_of(simulate) for _ in range(SIMULATIONS)]) / phase.reuse
step()
learning = np.mean([seconds_of(step) for _ in range(STEPS)]) / phase.batch
print_table(
    [f"Patches of {' x '.join(map(str, phase.patch))}, {phase.batch} a step", "Samples a second"],
    [("Learning alone", f"{1 / learning:.1f}"), ("With simulation", f"{1 / (learning + simulating):.1f}")],
)
