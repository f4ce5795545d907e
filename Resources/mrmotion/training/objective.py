"""What training minimises, and with what."""

from collections.abc import Iterable

import pytorch_optimizer
import torch
from torch import Tensor, nn
from torch.nn import functional

from mrmotion.training.patches import LABELS, Batch
from mrmotion.training.recipe import Phase
from mrmotion.training.soap import Soap

# An error under this fraction of white matter is not worth chasing: a second still scan differs by as much.
NEGLIGIBLE, NEGLIGIBLE_SPOT = 0.014, 0.004
# The error that moderate motion leaves.
TYPICAL = 0.03
WARM_UP = 30
# The summed squares of a lesion too slight to see: two voxels that are 15% darker.
SLIGHT = 0.05
# Deepening a lesion costs this share of what fading it does.
DEEPENING = 0.08
# Lesions fade most under heavy damage. Past this error their charge grows with its square, up to `stakes`.
HEAVY = 0.04


def squared_error(image: Tensor, batch: Batch) -> Tensor:
    return _mean((image - batch.still).square(), batch)


def spot_error(image: Tensor, batch: Batch) -> Tensor:
    """The squared error at a lesion's size, most of all in white matter, where it hides or mimics one."""
    near = _blurred(image - batch.still, 3)
    return _mean((near - _blurred(near, 7)).square() * (0.3 + (batch.still > 0.8)), batch)


def _mean(values: Tensor, batch: Batch) -> Tensor:
    return (values * batch.weight).sum(dim=(1, 2, 3)) / batch.weight.sum(dim=(1, 2, 3))


def _blurred(images: Tensor, width: int) -> Tensor:
    """The mean over a cube, an axis at a time."""
    for _ in range(3):
        places = torch.arange(images.shape[1], device=images.device)
        near = ((places[:, None] - places).abs() <= width // 2).to(images)
        images = images.movedim(1, 3) @ (near / near.sum(dim=0))
    return images


def gain(prediction: Tensor, batch: Batch, spots: float = 0) -> Tensor:
    """The mean rise in PSNR from the moved patches to the predicted ones, in decibels.

    A patch counts by how much brain it holds and, up to a limit, by the size of its error. A share ``spots``
    of the result is the fall in `spot_error`.
    """
    before, after = (squared_error(image, batch) + NEGLIGIBLE**2 for image in (batch.moved, prediction))
    worth = 2 * batch.weight.mean(dim=(1, 2, 3)) * (before.sqrt() / TYPICAL).clamp(max=1.5)
    rise = (1 - spots) * worth * torch.log10(before / after)
    if spots:
        before, after = (spot_error(image, batch) + NEGLIGIBLE_SPOT**2 for image in (batch.moved, prediction))
        rise = rise + spots * torch.log10(before / after)
    return 10 * rise.mean()


def fading(prediction: Tensor, batch: Batch) -> Tensor:
    """The share of its contrast that each painted lesion has lost: (batch, label)."""
    labels = batch.labels.flatten(2)

    def each_lesion(image: Tensor) -> Tensor:
        # Slice by slice, so that a GPU's threads do not all queue for the background's total.
        totals = image.new_zeros(*labels.shape[:2], LABELS)
        return totals.scatter_add(2, labels, (image * batch.outlines).flatten(2)).sum(dim=1)

    return each_lesion(batch.still - prediction) / (each_lesion(batch.lesions) + SLIGHT)


def loss(prediction: Tensor, batch: Batch, phase: Phase) -> Tensor:
    """The error of the image, and that of the lesions' contrast, which the least squared error gives away."""
    if phase.loss == "l2":
        error = squared_error(prediction, batch).mean()
    else:
        error = -gain(prediction, batch, phase.spots) / 4
    lost = functional.leaky_relu(fading(prediction, batch), DEEPENING**0.5)
    harm = 2 * functional.huber_loss(lost, torch.zeros_like(lost), reduction="none", delta=0.4).sum(dim=1)
    stakes = (squared_error(batch.moved, batch) / HEAVY**2).clamp(1, phase.stakes)
    return error + phase.lesions * (stakes * harm).mean()


def make_optimiser(parameters: Iterable[nn.Parameter], phase: Phase) -> torch.optim.Optimizer:
    rate = phase.learning_rate
    if phase.optimiser == "soap":
        return Soap(parameters, lr=rate)
    if phase.optimiser == "lion":
        return pytorch_optimizer.Lion(parameters, lr=rate)
    return torch.optim.AdamW(parameters, lr=rate, betas=(0.9, 0.99))


def learning_rate(step: int, phase: Phase) -> float:
    """A short rise, a plateau and a straight fall."""
    return phase.learning_rate * min(
        1, (step + 1) / WARM_UP, (phase.steps - step) / max(phase.decay * phase.steps, 1)
    )
