"""Training a MAMOC by a recipe, phase after phase."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.model_file import Model, load_model
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.scans.files import require_writable
from mrmotion.training.corpus import load_examples
from mrmotion.training.loop import train_phase
from mrmotion.training.preparation.folder import read_preprocessing
from mrmotion.training.processes import joined
from mrmotion.training.recipe import Recipe
from mrmotion.training.vnet import BASELINE_NETWORKS


def train_mamoc(
    recipe: Recipe,
    table: Path,
    folder: Path,
    *,
    phases: Sequence[str],
    root: Path | None = None,
    start: Path | None = None,
    hold_out: float = 0.15,
    device: str | None = None,
    workers: int = 0,
    minutes: float = 0,
) -> Path:
    """Run ``phases`` of a recipe, each in its own part of ``folder``, and give the final model's file.

    Training begins from the model in ``start``, or from scratch. Running it again resumes. With
    ``minutes``, the phases share that time in proportion to their steps.
    """
    if not phases or not set(phases) <= set(recipe.phases):
        raise MRMotionError(f"The recipe has only these phases: {', '.join(recipe.phases) or 'none'}.")
    torch.manual_seed(0)
    model = _first_model(recipe, read_preprocessing(table), start)
    chosen = {name: recipe.phases[name] for name in phases}
    if minutes:
        steps = sum(phase.steps for phase in chosen.values())
        chosen = {
            name: replace(phase, minutes=minutes * phase.steps / steps) for name, phase in chosen.items()
        }
    require_writable(folder / "cache")

    with joined(device) as process, _without_subnormals():
        training, validation = load_examples(
            table,
            root,
            model.inference,
            hold_out=hold_out,
            with_heads=any(phase.real < 1 for phase in chosen.values()),
            with_pairs=any(phase.real for phase in chosen.values()),
            cache=folder / "cache",
            process=process,
        )
        for name, phase in chosen.items():
            model = train_phase(
                model,
                name,
                phase,
                training=training,
                validation=validation,
                folder=folder / name,
                process=process,
                workers=workers,
            )
    return folder / phases[-1] / "last.safetensors"


def _first_model(recipe: Recipe, preprocessing: Preprocessing, start: Path | None) -> Model:
    """It works at the voxel size of the prepared scans, whatever the recipe says."""
    if start:
        model = load_model(start, BASELINE_NETWORKS)
        if (model.architecture, model.network.config) != (recipe.architecture, recipe.network):
            raise MRMotionError(f"{start} is not the recipe's network. Use the recipe that made it.")
    else:
        network = BASELINE_NETWORKS.get(recipe.architecture, Mamoc)(recipe.network)
        model = Model(network, recipe.inference, architecture=recipe.architecture)
    inference = replace(recipe.inference, voxel_size=preprocessing.voxel_size or recipe.inference.voxel_size)
    return replace(model, inference=inference, preprocessing=preprocessing)


@contextmanager
def _without_subnormals() -> Iterator[None]:
    """They slow a CPU many times over. The setting is the whole thread's, so the caller gets it back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
