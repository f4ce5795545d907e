"""Model files: safetensors weights, with a JSON description inside. Opening one runs no code."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import Inference, NetworkConfig
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.mamoc.result import SHIPPED_MODEL
from mrmotion.scans.files import PathLike, atomic_write

# Each version only added keys with defaults, so the earlier ones are read the same way.
FORMAT_VERSION = 5


@dataclass(frozen=True, eq=False)
class Model:
    """A network, how to run it, and the ``history`` of its training. ``name`` identifies its file.

    ``architecture`` is ``mamoc``, but for a baseline with a network of another kind.
    """

    network: Mamoc
    inference: Inference
    history: list[dict[str, Any]] = field(default_factory=list)
    name: str = "unsaved"
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    architecture: str = "mamoc"


def save_model(model: Model, path: PathLike) -> None:
    description = {
        "version": FORMAT_VERSION,
        "architecture": model.architecture,
        "preprocessing": model.preprocessing.steps,
        "network": asdict(model.network.config),
        "inference": asdict(model.inference),
        "history": model.history,
    }
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()}
    if model.preprocessing.template is not None:
        weights["template"] = torch.tensor(model.preprocessing.template).contiguous()
    with atomic_write(path) as partial:
        partial.write_bytes(safetensors.torch.save(weights, {"mamoc": json.dumps(description)}))


def load_model(
    path: PathLike | None = None, baselines: Mapping[str, Callable[[NetworkConfig], Mamoc]] | None = None
) -> Model:
    """Read a model file; by default, the shipped one. ``baselines`` builds the other architectures."""
    networks = {"mamoc": Mamoc, **(baselines or {})}
    path = Path(path or SHIPPED_MODEL)
    advice = "Choose a .safetensors file written by `mrmotion train`."
    if not path.is_file():
        raise MRMotionError(f"There is no model file at {path}. {advice}")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["mamoc"])
            # Copies: the file's own bytes are unaligned, which changes how matrix products round.
            weights = {name: file.get_tensor(name).float().clone() for name in file.keys()}  # noqa: SIM118
        if description["version"] > FORMAT_VERSION:
            raise MRMotionError(f"{path} was written by a newer MRMotion. Update MRMotion to use it.")
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise MRMotionError(f"{path} holds weights that are not numbers: its training diverged. {advice}")
        if (architecture := description.get("architecture", "mamoc")) not in networks:
            raise MRMotionError(f"{path} is a baseline, for `mrmotion evaluate correction`. Choose a MAMOC.")
        template = weights.pop("template").numpy() if "template" in weights else None
        preprocessing = Preprocessing(**description.get("preprocessing", {}), template=template)
        config = NetworkConfig(**description["network"])
        # Built without memory, so that the file's real size bounds what its description can ask for.
        with torch.device("meta"):
            network = networks[architecture](config)
        network.load_state_dict(weights, assign=True)
        inference = Inference(**description["inference"])
        history = description["history"]
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise MRMotionError(f"{path} is damaged, or is not a model for Correct. {advice}") from error
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
    return Model(network.eval(), inference, history, f"{path.stem}-{digest}", preprocessing, architecture)
