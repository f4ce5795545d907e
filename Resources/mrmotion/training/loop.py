"""One phase of training a MAMOC."""

import ast
import math
import time
from dataclasses import asdict, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.model_file import Model, save_model
from mrmotion.scans.files import atomic_write
from mrmotion.training import objective
from mrmotion.training.learner import Learner
from mrmotion.training.monitor import Monitor
from mrmotion.training.processes import Process
from mrmotion.training.recipe import Phase
from mrmotion.training.soap import Soap
from mrmotion.training.stream import Examples, Stream

# Version 1 held the running averages of `soap` in another form. They begin afresh, and the run goes on.
CHECKPOINT_VERSION = 2
CHECKPOINT_SECONDS = 120
VALIDATION_BATCHES = 12
# Reading a result makes a GPU wait for its next work, so that is done once in so many steps.
LOOK_EVERY = 20
ENDLESS = 10**9


def train_phase(
    model: Model,
    name: str,
    phase: Phase,
    *,
    training: Examples,
    validation: Examples,
    folder: Path,
    process: Process,
    workers: int = 0,
) -> Model:
    """Train ``model`` in place, going on from the checkpoint in ``folder`` if there is one.

    The phase called ``pretrain`` rebuilds masked still heads; any other removes motion. The folder gets
    ``checkpoint.pt``, ``best.safetensors`` by validation, and at the end ``last.safetensors``.
    """
    record = {"phase": name, **asdict(phase), "heads": len(training.heads), "pairs": len(training.pairs)}
    model = replace(model, history=[*model.history, record | {"processes": process.count}])
    learner = Learner(model.network, phase, process)
    checkpoint = _Checkpoint(folder / "checkpoint.pt", model, learner.optimiser)
    done, best, seconds = checkpoint.restore()
    start, total = done, _planned(phase, done, seconds)

    options: dict[str, Any] = {"block": model.network.config.block, "motion": name != "pretrain"}
    monitor = None
    if process.rank == 0:
        held_out = Stream(validation, replace(phase, seed=phase.seed + 1, reuse=phase.batch), **options)
        cases = list(islice(held_out.batches(process.device, workers=workers), VALIDATION_BATCHES))
        monitor = Monitor(folder, cases, step=start, best=best)

    bar = tqdm(
        desc=name,
        total=math.inf if total == ENDLESS else total,
        initial=start,
        unit="step",
        mininterval=2,
        smoothing=0.02,
        disable=not monitor,
    )
    began = time.monotonic()
    stream = Stream(training, phase, rank=process.rank, **options)
    batches = stream.batches(process.device, start=start, workers=workers)
    while done < total:
        batch, visible = next(batches)
        loss = learner.step(batch, visible, objective.learning_rate(done, replace(phase, steps=total)))
        done += 1
        if look := done % LOOK_EVERY == 0:
            learner.require_finite(done)
        if phase.minutes:
            seconds = process.agreed(seconds + time.monotonic() - began)
            bar.total = total = _planned(phase, done, seconds)
        bar.update()

        due = done % phase.validate_every == 0 or done == total
        if due:
            learner.require_finite(done)
        if monitor and (due or look):
            curve = "training/loss" if visible is None else "training/masked_loss"
            monitor.writer.add_scalar(curve, loss, done)
            if due:
                bar.set_postfix_str(f"validation error {monitor.validate(model, done):.2f} dB")
            if due or time.monotonic() - checkpoint.saved_at > CHECKPOINT_SECONDS:
                checkpoint.save(done, monitor.best, seconds)
        began = time.monotonic()
    batches.close()
    bar.close()
    model = replace(model, history=[*model.history[:-1], model.history[-1] | {"steps": done}])
    if monitor:
        monitor.writer.close()
        save_model(model, folder / "last.safetensors")
    process.wait_for_all()
    return model


def _planned(phase: Phase, done: int, seconds: float) -> int:
    """How many steps the phase will have, when ``done`` of them took ``seconds``, validation aside."""
    if not phase.minutes:
        return phase.steps
    if seconds >= 60 * phase.minutes:
        return done
    return max(done + 1, round(done * 60 * phase.minutes / seconds)) if seconds else ENDLESS


class _Checkpoint:
    """All that a killed run needs to go on as if it had not been."""

    def __init__(self, path: Path, model: Model, optimiser: torch.optim.Optimizer) -> None:
        self.path, self.saved_at = path, time.monotonic()
        self.parts: dict[str, Any] = {"network": model.network, "optimiser": optimiser}
        self.run = {"version": CHECKPOINT_VERSION, "history": model.history, **asdict(model.network.config)}

    def save(self, step: int, best: float, seconds: float) -> None:
        state = {name: part.state_dict() for name, part in self.parts.items()}
        with atomic_write(self.path) as partial:
            torch.save(
                {"run": repr(self.run), "step": step, "best": best, "seconds": seconds, **state}, partial
            )
        self.saved_at = time.monotonic()

    def restore(self) -> tuple[int, float, float]:
        """The number of steps done, the best validation error, and the seconds used of a timed phase."""
        if not self.path.exists():
            return 0, math.inf, 0.0
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        run = ast.literal_eval(state["run"])
        if _completed(run | {"version": max(run["version"], CHECKPOINT_VERSION)}) != _completed(self.run):
            raise MRMotionError(
                f"{self.path.parent} holds a run with another recipe, start or data. Choose a new folder."
            )
        for name, part in self.parts.items():
            if run["version"] > 1 or not isinstance(part, Soap):
                part.load_state_dict(state[name])
        return state["step"], state["best"], state["seconds"]


def _completed(run: dict[str, Any]) -> dict[str, Any]:
    """A run that was saved before a recipe's key existed had that key's default."""
    defaults = {field.name: field.default for field in fields(Phase)}
    return asdict(NetworkConfig()) | run | {"history": [defaults | record for record in run["history"]]}
