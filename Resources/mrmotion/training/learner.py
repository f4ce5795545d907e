"""One step of learning."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor, nn

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.network import Mamoc
from mrmotion.training import objective
from mrmotion.training.patches import Batch
from mrmotion.training.processes import Process
from mrmotion.training.recipe import Phase
from mrmotion.training.replay import Function, replayed


class Learner:
    """A network, which it moves to the process's device, and its optimiser."""

    def __init__(self, network: Mamoc, phase: Phase, process: Process) -> None:
        on_cuda = process.device.type == "cuda"
        self.phase, self.half = phase, phase.mixed_precision and on_cuda
        self.weights = list(network.to(process.device).train().parameters())
        self.optimiser = objective.make_optimiser(self.weights, phase)
        if phase.compile:
            # Part by part: the stages then share their compiled code, whether or not a step is masked.
            for part in network.stages or [network.unet]:
                part.compile(dynamic=False)
        self._runner = process.share(network)
        self._descend: Function = self._gradients
        if phase.compile and on_cuda and process.count == 1:
            self._descend = replayed(self._gradients)

    def step(self, batch: Batch, visible: Tensor | None, rate: float) -> Tensor:
        """Learn from a batch and give its loss, without waiting for the device."""
        with _quick_kernels() if self.half else nullcontext():
            loss, *gradients = self._descend(*batch, *([] if visible is None else [visible]))
        for weights, gradient in zip(self.weights, gradients, strict=True):
            weights.grad = gradient
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        return loss

    @torch.no_grad()
    def require_finite(self, step: int) -> None:
        """This waits for the device."""
        if not nn.utils.parameters_to_vector(self.weights).isfinite().all():
            raise MRMotionError(
                f"Training diverged by step {step}. Lower the learning rate, and use a new folder."
            )

    def _gradients(self, *tensors: Tensor) -> Sequence[Tensor]:
        """The loss of a batch's tensors and any mask, and then each weight's gradient."""
        batch, masks = Batch(*tensors[: len(Batch._fields)]), tensors[len(Batch._fields) :]
        with torch.autocast("cuda", torch.bfloat16) if self.half else nullcontext():
            prediction = self._runner(batch.moved, batch.survey, *masks)
        loss = objective.loss(prediction.float(), batch, self.phase)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        return [loss.detach(), *(weights.grad for weights in self.weights if weights.grad is not None)]


@contextmanager
def _quick_kernels() -> Iterator[None]:
    """Convolutions chosen by trial, and TF32 for what is not in half precision."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            yield
    finally:
        torch.set_float32_matmul_precision(before)
