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
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.learner import Learner
from mrmotion.training.patches import layered, random_batch, source
from mrmotion.training.processes import Process
from mrmotion.training.recipe import load_recipe
from mrmotion.training.simulated_pairs import simulated_pair
from mrmotion.training.soap import SETTLING

SIMULATIONS = 8
STEPS = 40  # the optimiser refreshes its axes once in as many

torch.set_flush_denormal(True)
recipe, rng, cpu = load_recipe("shipped"), np.random.default_rng(0), torch.device("cpu")
phase = recipe.phases["finetune"]
learner = Learner(Mamoc(recipe.network), phase, Process(cpu))
heads, sources = [Anatomy(examine(samples.STILL))], []


def simulate():
    sources.append(source(*layered(simulated_pair(rng, heads, motion=True, grain=phase.grain)), cpu))


def step():
    chosen = [sources[index] for index in rng.integers(len(sources), size=phase.batch)]
    learner.step(random_batch(rng, chosen, phase.patch), None, phase.learning_rate)


simulating = np.mean([seconds_of(simulate) for _ in range(SIMULATIONS)]) / phase.reuse
for _ in range(SETTLING):
    step()
learning = np.mean([seconds_of(step) for _ in range(STEPS)]) / phase.batch
print_table(
    [f"Patches of {' x '.join(map(str, phase.patch))}, {phase.batch} a step", "Samples a second"],
    [("Learning alone", f"{1 / learning:.1f}"), ("With simulation", f"{1 / (learning + simulating):.1f}")],
)
