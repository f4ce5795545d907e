"""One phase of training a MAMOC."""

import ast
import math
import time
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.model_file import Model, save_model
from mrmotion.scans.files import atomic_write
from mrmotion.training import objective
from mrmotion.training.monitor import Monitor
from mrmotion.training.patches import Batch
from mrmotion.training.processes import Process
from mrmotion.training.recipe import Phase
from mrmotion.training.stream import Examples, Stream

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 120
VALIDATION_BATCHES = 12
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
    network = model.network.to(process.device).train()
    optimiser = objective.make_optimiser(network.parameters(), phase)
    checkpoint = _Checkpoint(folder / "checkpoint.pt", model, optimiser)
    done, best, seconds = checkpoint.restore()
    start, total = done, _planned(phase, done, seconds)

    options: dict[str, Any] = {"block": network.config.block, "motion": name != "pretrain"}
    stream = Stream(training, phase, rank=process.rank, lanes=max(workers, 1), **options)
    steps = range(start, ENDLESS if phase.minutes and start < total else total)
    loader = DataLoader(stream, batch_size=None, sampler=steps, num_workers=workers)
    monitor = None
    if process.rank == 0:
        held_out = Stream(validation, replace(phase, seed=phase.seed + 1, reuse=phase.batch), **options)
        monitor = Monitor(
            folder, [held_out[index] for index in range(VALIDATION_BATCHES)], step=start, best=best
        )

    if phase.compile:
        # Part by part: the stages then share one compiled graph, whether or not a step is masked.
        for part in network.stages or [network.unet]:
            part.compile(dynamic=False)
    runner = process.share(network)
    half = phase.mixed_precision and process.device.type == "cuda"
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
    for step, (batch, visible) in enumerate(loader, start=start):
        batch = Batch(*(tensor.to(process.device) for tensor in batch))
        with torch.autocast("cuda", torch.bfloat16) if half else torch.enable_grad():
            prediction = objective.predicted(runner, batch, visible)
        loss = objective.loss(prediction.float(), batch, phase)
        optimiser.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True).isfinite():
            raise MRMotionError(
                f"Training diverged at step {step}. Lower the learning rate, and use a new folder."
            )
        for group in optimiser.param_groups:
            group["lr"] = objective.learning_rate(step, replace(phase, steps=total))
        optimiser.step()
        done = step + 1
        if phase.minutes:
            seconds = process.agreed(seconds + time.monotonic() - began)
            bar.total = total = _planned(phase, done, seconds)
        bar.update()

        if monitor:
            monitor.writer.add_scalar(
                "training/masked_loss" if visible is not None else "training/loss", loss, done
            )
            due = done % phase.validate_every == 0 or done == total
            if due:
                bar.set_postfix_str(f"validation error {monitor.validate(model, done):.2f} dB")
            if due or time.monotonic() - checkpoint.saved_at > CHECKPOINT_SECONDS:
                checkpoint.save(done, monitor.best, seconds)
        if done == total:
            break
        began = time.monotonic()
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
        if _completed(ast.literal_eval(state["run"])) != _completed(self.run):
            raise MRMotionError(
                f"{self.path.parent} holds a run with another recipe, start or data. Choose a new folder."
            )
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        return state["step"], state["best"], state["seconds"]


def _completed(run: dict[str, Any]) -> dict[str, Any]:
    """A run that was saved before a recipe's key existed had that key's default."""
    defaults = {field.name: field.default for field in fields(Phase)}
    return asdict(NetworkConfig()) | run | {"history": [defaults | record for record in run["history"]]}
