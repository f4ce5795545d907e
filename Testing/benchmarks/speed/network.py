"""The correction network's share of this machine's matrix-multiply rate."""

import copy
import time

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import mrmotion
from benchmarks.speed.timing import HEAD, print_table, seconds_of
from mrmotion.mamoc.model_file import load_model

SIDE = 2048


def matrix_rate(matrix):
    return 2 * SIDE**3 / min(seconds_of(lambda: matrix @ matrix) for _ in range(5))


def passes_of(model):
    """The inputs and the seconds of each call of the network, while it corrects the head."""
    starts, calls = [], []
    with (
        model.network.register_forward_pre_hook(lambda *_: starts.append(time.perf_counter())),
        model.network.register_forward_hook(
            lambda _, inputs, __: calls.append((inputs, time.perf_counter() - starts[-1]))
        ),
    ):
        mrmotion.correct(HEAD, model=model, device="cpu")
    return calls


def operations(network, inputs):
    """In convolutions, matrix products and attention, counted on tensors that hold no values."""
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        copy.deepcopy(network).to("meta")(
            *(each.to("meta") if torch.is_tensor(each) else None for each in inputs)
        )
    return counter.get_total_flops()


matrix = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
rates = {"NumPy": matrix_rate(matrix), "torch": matrix_rate(torch.from_numpy(matrix))}
model = load_model()
calls = passes_of(model)
count, seconds = sum(operations(model.network, inputs) for inputs, _ in calls), sum(each for _, each in calls)
rows = [(f"Matrix product of side {SIDE}, {name}", rate) for name, rate in rates.items()]
rows.append((f"Correct's network: {count / 1e9:.0f} GFLOP in {seconds:.1f} s", count / seconds))
print_table(
    ["In float32", "GFLOP a second", "Share of the best"],
    [(name, f"{rate / 1e9:.0f}", f"{rate / max(rates.values()):.0%}") for name, rate in rows],
)
