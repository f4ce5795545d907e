"""The fitted numbers of a check, and their file: plain JSON, which can run no code."""

import json
import math
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mrmotion.dhogm import error_filter, plane_reader
from mrmotion.dhogm.evidence import NAMES
from mrmotion.dhogm.migration import from_version_1, from_version_2
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.published import LAYER_SIZES, PublishedRule
from mrmotion.dhogm.verdict import Fit, Judge
from mrmotion.errors import MRMotionError
from mrmotion.scans.files import PathLike, atomic_write

FORMAT = "mrmotion-dhogm"
VERSION = 3
MAX_BYTES = 5_000_000
SHIPPED = Path(__file__).parents[1] / "models" / "dhogm.json"


@dataclass(frozen=True, eq=False)
class Model:
    """The published rule and our own verdict, with the ``recipe`` that fitted them."""

    name: str
    published: PublishedRule
    filters: Network
    reader: Network
    judge: Judge
    recipe: dict[str, Any]


ModelLike = Model | str | os.PathLike[str] | None


def load_model(model: ModelLike = None) -> Model:
    """Read a file that ``mrmotion train dhogm`` wrote; by default, the shipped one."""
    if isinstance(model, Model):
        return model
    return _shipped() if model is None else _read(Path(model))


def save_model(model: Model, path: PathLike) -> None:
    content = {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "recipe": model.recipe,
        "threshold_3d": model.published.threshold,
        "slice_network": model.published.network.to_json(),
        "evidence": NAMES,
        "motion_network": model.judge.planes.motion.to_json(),
        "psnr_network": model.judge.planes.psnr.to_json(),
        "spoke_motion_network": model.judge.spokes.motion.to_json(),
        "spoke_psnr_network": model.judge.spokes.psnr.to_json(),
        "severe_below": model.judge.severe_below,
        "error_filters": model.filters.to_json(),
        "plane_reader": model.reader.to_json(),
    }
    entries = (f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in content.items())
    with atomic_write(path) as temporary:
        temporary.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")


@cache
def _shipped() -> Model:
    return _read(SHIPPED)


def _read(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is too large")
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise ValueError("it holds something else")
        if content["version"] == 1:
            content = from_version_1(content)
        if content["version"] == 2:
            content = from_version_2(content)
        if content["version"] != VERSION or tuple(content["evidence"]) != NAMES:
            raise ValueError("another version of MRMotion wrote it")
        threshold, severe_below = float(content["threshold_3d"]), float(content["severe_below"])
        if not math.isfinite(threshold + severe_below):
            raise ValueError("a threshold is not a number")
        rule = PublishedRule(Network.from_json(content["slice_network"], LAYER_SIZES[0]), threshold)
        planes, spokes = (
            Fit(*(Network.from_json(content[f"{key}_network"], len(NAMES), [1]) for key in keys))
            for keys in (("motion", "psnr"), ("spoke_motion", "spoke_psnr"))
        )
        filters, reader = (
            Network.from_json(content[key], kind.CHANNELS, kind.WINDOWS, outputs=2)
            for key, kind in (("error_filters", error_filter), ("plane_reader", plane_reader))
        )
        judge = Judge(planes, spokes, severe_below)
        return Model(str(content["name"]), rule, filters, reader, judge, dict(content["recipe"]))
    except OSError as error:
        raise MRMotionError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from error
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = error if type(error) is ValueError else "it is damaged, or not JSON"
        raise MRMotionError(
            f"{path} is not a model for checking motion: {cause}. Make one with `mrmotion train dhogm`."
        ) from error
