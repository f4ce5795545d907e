"""A training recipe, as a small TOML file gives it."""

import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.config import Inference, NetworkConfig
from mrmotion.training.presets import PHASES, PRESETS

# A V-Net halves the grid four times, as a MAMOC with three more levels does. It has no other size to set.
VNET_CONFIG = NetworkConfig(stages=0, bands=False, unet_widths=(16, 16, 16), gate=False)


@dataclass(frozen=True)
class Phase:
    """One phase of training.

    Each step takes ``batch`` patches of ``patch`` voxels, the phase-encode axis first, on each process. A
    share ``masked`` of the steps hides blocks, with a keep probability drawn for each patch from the range
    ``keep``. A share ``real`` of the patches comes from real pairs, and a share ``varied`` of those from
    `varied_pair`. Each simulated or varied pair gives ``reuse`` patches while among the newest ``pool``.
    The learning rate falls to zero over the last share ``decay`` of the steps. ``loss`` is ``l2``,
    or ``gain``: each patch's change of PSNR, so that severe motion does not drown mild. A share ``spots`` of
    the gain is that in features of a lesion's size.
    A share ``grain`` of the simulations starts from heads that were not denoised. ``lesions`` is the weight
    in the loss of each painted lesion's change of contrast, and up to ``stakes`` times that under heavy
    damage. ``diverse`` lesions lie in both tissues. With ``minutes``, the phase lasts that long, in however
    many steps.
    """

    steps: int
    batch: int
    patch: tuple[int, int, int]
    learning_rate: float
    optimiser: str = "soap"
    loss: str = "gain"
    masked: float = 1.0
    keep: tuple[float, float] = (0.0, 1.0)
    real: float = 0.0
    varied: float = 0.0
    grain: float = 0.0
    spots: float = 0.0
    lesions: float = 0.0
    reuse: int = 32
    pool: int = 48
    decay: float = 0.5
    mixed_precision: bool = False
    compile: bool = False
    validate_every: int = 500
    seed: int = 0
    minutes: float = 0.0
    stakes: float = 1.0
    diverse: bool = False

    def __post_init__(self) -> None:
        counts = [self.steps, self.batch, self.reuse, self.pool, self.validate_every, *self.patch]
        if len(self.patch) != 3 or not all(isinstance(count, int) and count > 0 for count in counts):
            raise ValueError(
                "steps, batch, reuse, pool, validate_every and the three sides of patch are counts above 0"
            )
        shares = [self.masked, self.real, self.varied, self.grain, self.spots, self.decay, *self.keep]
        if len(self.keep) != 2 or not all(0 <= share <= 1 for share in shares):
            raise ValueError(
                "masked, real, varied, grain, spots, decay and the two ends of keep lie between 0 and 1"
            )
        if self.optimiser not in ("soap", "lion", "adamw") or self.loss not in ("gain", "l2"):
            raise ValueError("optimiser is soap, lion or adamw, and loss is gain or l2")
        if not (
            self.learning_rate > 0 and all(0 <= each < math.inf for each in (self.minutes, self.lesions))
        ):
            raise ValueError("learning_rate must be above 0, and minutes and lesions at least 0")
        if not self.stakes >= 1:
            raise ValueError("stakes must be at least 1")


@dataclass(frozen=True)
class Recipe:
    network: NetworkConfig
    inference: Inference
    phases: dict[str, Phase]
    architecture: str = "mamoc"


def load_recipe(source: str | Path) -> Recipe:
    """Read a preset by name, or a file, which with ``base = "NAME"`` gives only what differs from one."""
    try:
        tables = _tables(source)
        architecture = tables.pop("architecture", "mamoc")
        if architecture != "mamoc" and (architecture != "vnet" or "network" in tables):
            raise ValueError("architecture is mamoc, or vnet with no [network]")
        if unknown := set(tables) - {"network", "inference", *PHASES}:
            raise ValueError(f"it has no use for [{min(unknown)}]")
        recipe = Recipe(
            VNET_CONFIG if architecture == "vnet" else NetworkConfig(**tables.get("network", {})),
            Inference(**tables.get("inference", {})),
            {name: Phase(**tables[name]) for name in PHASES if name in tables},
            architecture,
        )
        multiple = recipe.network.multiple
        if any(side % multiple or side > 256 for phase in recipe.phases.values() for side in phase.patch):
            raise ValueError(f"the sides of a patch must be multiples of {multiple}, up to 256")
    except (OSError, TypeError, ValueError) as error:
        raise MRMotionError(
            f"Cannot use the recipe {source}: {error}. Give a TOML file, or one of {', '.join(PRESETS)}."
        ) from error
    return recipe


def _tables(source: str | Path) -> dict[str, Any]:
    tables = tomllib.loads(Path(PRESETS.get(str(source), source)).read_text("utf-8-sig"))
    if "base" not in tables:
        return tables
    if (name := tables.pop("base")) not in PRESETS:
        raise ValueError(f"its base {name!r} is not a preset")
    base = _tables(name)
    return base | {
        key: base.get(key, {}) | new if isinstance(new, dict) else new for key, new in tables.items()
    }
