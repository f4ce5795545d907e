"""Watching a run: validation, TensorBoard curves and slices, and the best model so far."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from mrmotion.mamoc.model_file import Model, save_model
from mrmotion.training.objective import squared_error
from mrmotion.training.patches import Batch


class Monitor:
    """Writes into a phase's folder. ``cases`` are fixed patches; ``best`` is the record in decibels."""

    def __init__(
        self, folder: Path, cases: Sequence[tuple[Batch, Tensor | None]], *, step: int, best: float
    ) -> None:
        self.folder, self.cases, self.best = folder, cases, best
        self.writer = SummaryWriter(str(folder / "tensorboard"), purge_step=step)

    @torch.no_grad()
    def validate(self, model: Model, step: int) -> float:
        """The mean error on the cases, in decibels below white matter. A record model is saved."""
        model.network.eval()
        with torch.compiler.set_stance("force_eager"):
            outputs = [model.network(batch.moved, batch.survey, visible) for batch, visible in self.cases]
        model.network.train()
        errors = [
            squared_error(output, batch) for output, (batch, _) in zip(outputs, self.cases, strict=True)
        ]
        error = float(10 * torch.cat(errors).add(1e-5).log10().mean())
        self.writer.add_scalar("validation/error_db", error, step)

        batch = self.cases[0][0]
        slices = [image[0, :, image.shape[2] // 2].T for image in (batch.moved, outputs[0], batch.still)]
        self.writer.add_image(
            "moved, corrected, still", (torch.cat(slices) / 1.3).clamp(0, 1), step, dataformats="HW"
        )
        self.writer.flush()
        if error < self.best:
            self.best = error
            save_model(model, self.folder / "best.safetensors")
        return error
