"""Training a MAMOC by a recipe, phase after phase."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.model_file import Model, load_model
from mrmotion.mamoc.network import Mamoc
from mrmotion.training.corpus import load_examples
from mrmotion.training.loop import train_phase
from mrmotion.training.processes import joined
from mrmotion.training.recipe import Recipe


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
) -> Path:
    """Run ``phases`` of a recipe, each in its own part of ``folder``, and give the final model's file.

    Training begins from the model in ``start``, or from scratch. Running it again resumes.
    """
    if not phases or not set(phases) <= set(recipe.phases):
        raise MRMotionError(f"The recipe has only these phases: {', '.join(recipe.phases) or 'none'}.")
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    model = Model(Mamoc(recipe.network), recipe.inference)
    if start:
        model = replace(load_model(start), inference=recipe.inference)
        if model.network.config != recipe.network:
            raise MRMotionError(f"{start} is not the recipe's network. Use the recipe that made it.")

    with joined(device) as process:
        real = any(recipe.phases[name].real for name in phases)
        training, validation = load_examples(
            table, root, recipe.inference, hold_out=hold_out, with_pairs=real
        )
        if real and not training.pairs:
            raise MRMotionError(
                f"The recipe trains on real pairs, and {table} has no person with both a still and a moved "
                "scan. Add some, or set real = 0 in the recipe."
            )
        for name in phases:
            model = train_phase(
                model,
                name,
                recipe.phases[name],
                training=training,
                validation=validation,
                folder=folder / name,
                process=process,
                workers=workers,
            )
    return folder / phases[-1] / "last.safetensors"
