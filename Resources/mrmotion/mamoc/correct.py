"""Correct: from a scan to a cleaner one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from mrmotion.blas import one_thread
from mrmotion.dhogm.check import check_head
from mrmotion.dhogm.result import Check
from mrmotion.errors import MRMotionError
from mrmotion.mamoc.alignment import rigid_part
from mrmotion.mamoc.buffers import to_array, to_tensor
from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.devices import choose_device
from mrmotion.mamoc.frame import Frame
from mrmotion.mamoc.model_file import Model, load_model
from mrmotion.mamoc.poses.rejoin import rejoin
from mrmotion.mamoc.prediction import predict
from mrmotion.mamoc.result import Correction, Status
from mrmotion.mamoc.spots import sparing_spots, without_new_dots, without_new_spots
from mrmotion.mamoc.strength import strength
from mrmotion.measures.noise import grain
from mrmotion.scans.files import PathLike
from mrmotion.scans.geometry import orient_like, smooth
from mrmotion.scans.head import Head, examine
from mrmotion.scans.io import ScanLike

Progress = Callable[[float], None]

# The network sees nothing brighter than this many times white matter. The excess is passed through.
BRIGHTEST = 4.0
# Below this expected PSNR, in decibels, a repair of a few decibels still leaves a scan unusable.
BEYOND_REPAIR = 25.0
# Grain is what a blur of 1 mm takes away. One of fewer voxels than this would leave much of the noise.
NARROWEST = 0.75
# The passes that give the uncertainty map, when those of the correction itself are too few or unmasked.
SPREAD_PASSES, SPREAD_KEEP = 4, 0.9


def correct(
    scan: ScanLike,
    *,
    model: PathLike | Model | None = None,
    device: str | None = None,
    passes: int | None = None,
    keep: float | None = None,
    uncertainty: bool = False,
    always: bool = False,
    mask: ScanLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Correction:
    """Reduce the motion artifacts of a 3D T1w brain scan: a path, a nibabel or SimpleITK image, or a `Scan`.

    A scan in which the check finds no motion is returned as it is, unless ``always``. ``passes`` and ``keep``
    replace the model's own number of passes and keep probability. ``mask`` replaces our brain mask, and
    ``force`` runs a scan that would be refused. ``progress`` is told the fraction done, and may raise to
    cancel.
    """
    report = progress or (lambda fraction: None)
    loaded = model if isinstance(model, Model) else load_model(model)
    chosen: dict[str, Any] = {
        name: value for name, value in [("passes", passes), ("keep", keep)] if value is not None
    }
    try:
        loaded = replace(loaded, inference=replace(loaded.inference, **chosen))
    except ValueError as error:
        raise MRMotionError(str(error)) from error
    place = choose_device(device)
    report(0.02)
    head = examine(scan, mask=mask, force=force)
    check = check_head(head)
    report(0.1)

    status: Status = "too_damaged" if too_damaged(check) else "corrected"
    if check.verdict == "good" and not always:
        status, change, applied = "already_fine", np.zeros_like(head.scan.voxels), 0.0
        spread = np.zeros_like(change) if uncertainty else None
    else:
        run = partial(repair, head, check, loaded, always=always, uncertainty=uncertainty, progress=report)
        try:
            change, spread, applied = run(device=place)
        except torch.cuda.OutOfMemoryError:
            place = torch.device("cpu")
            change, spread, applied = run(device=place)

    difference = orient_like(head.scan.with_voxels(change), head.source)
    report(1.0)
    inference = loaded.inference
    return Correction(
        corrected=difference.with_voxels(head.source.voxels + difference.voxels),
        difference=difference,
        uncertainty=None if spread is None else orient_like(head.scan.with_voxels(spread), head.source),
        status=status,
        applied=applied,
        check=check,
        settings={
            "model": loaded.name,
            "device": str(place),
            "passes": inference.passes,
            "keep": inference.keep,
        },
    )


def too_damaged(check: Check) -> bool:
    return check.expected_psnr < BEYOND_REPAIR


@one_thread()
def repair(
    head: Head,
    check: Check,
    model: Model,
    *,
    device: torch.device,
    always: bool = False,
    uncertainty: bool = False,
    progress: Progress | None = None,
) -> tuple[np.ndarray, np.ndarray | None, float]:
    """The model's change, as far as the ``check`` warrants it or, with ``always``, all of it.

    Gives the change and its spread, in RAS order, and the share of the whole repair that it is.
    """
    network, original, direction = model.network.to(device), head.scan.voxels, check.encoding.direction
    frame = model.preprocessing.frame(head, direction, model.inference, multiple=network.config.multiple)
    acquired, rejoined = network_input(head, frame, model.inference)
    image, brain = (to_tensor(array).to(device) for array in (rejoined, frame.brain))

    runs = [model.inference]
    if uncertainty and (model.inference.passes < SPREAD_PASSES or model.inference.keep == 1):
        runs.append(replace(model.inference, passes=SPREAD_PASSES, keep=SPREAD_KEEP))
    steps, done = network.steps * sum(run.passes for run in runs), 0

    def step(passes: int) -> None:
        nonlocal done
        done = min(done + passes, steps)
        if progress:
            progress(0.2 + 0.75 * done / steps)

    def run(inference: Inference) -> list[np.ndarray]:
        options: dict[str, Any] = {
            "passes": inference.passes,
            "keep": inference.keep,
            "hidden_vote": inference.hidden_vote,
        }
        return [to_array(each) for each in predict(network, image, brain, step=step, **options)]

    results = [run(inference) for inference in runs]
    change, spacing = results[0][0], float(frame.to_mm.diagonal().mean())
    if model.inference.forbid_shifts:
        change -= rigid_part(change, rejoined + change, frame.brain)
    if model.inference.spare_spots:
        change = sparing_spots(rejoined, change, frame.brain, spacing)
    if model.inference.forbid_spots:
        change = without_new_spots(rejoined, change, frame.brain, spacing)
    change += rejoined - acquired
    if model.inference.forbid_spots and too_damaged(check):
        change = without_new_dots(acquired, change, frame.brain)
    size = float(np.sqrt(np.mean(change[frame.brain] ** 2)))
    noise = grain(acquired, frame.brain, max(1 / spacing, NARROWEST))
    applied = 1.0 if always else strength(check.p_motion, check.p_planes, size, noise)
    change *= head.white_matter * applied
    # What defacing or stripping has set to zero stays so.
    kept = original != 0
    change = np.maximum(kept * frame.leave(change), min(original.min(), 0) - original)
    if not uncertainty:
        return change, None, applied
    spread = head.white_matter * np.sqrt(smooth(results[-1][1] ** 2, 1.5))
    return change, kept * frame.leave(spread).clip(min=0), applied


def network_input(head: Head, frame: Frame, inference: Inference) -> tuple[np.ndarray, np.ndarray]:
    """The scan in a frame with white matter near 1: as acquired, and as the network is given it."""
    image = frame.enter(np.clip(head.scan.voxels / np.float32(head.white_matter), 0, BRIGHTEST))
    rejoined = rejoin(image, frame.brain, frame.to_mm) if inference.rejoin else image
    if inference.forbid_shifts and rejoined is not image:
        # Two copies that nearly overlap are seen between their places, and are rejoined at one of them.
        rejoined = rejoined - rigid_part(rejoined - image, (rejoined + image) / 2, frame.brain)
    return image, rejoined
