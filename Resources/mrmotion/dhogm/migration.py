"""Model files of earlier format versions, rewritten as today's with the same answers."""

from typing import Any

from mrmotion.dhogm.evidence import NAMES
from mrmotion.dhogm.plane_reader import CHANNELS, WINDOWS


def from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It had no plane reader, so it gets one that says nothing, and fits that do not listen."""

    def widened(key: str) -> list[dict[str, list]]:
        (layer,) = content[key]
        weights = dict(zip(content["evidence"], layer["weight"], strict=True))
        return [layer | {"weight": [[0] if name.startswith("plane_") else weights[name] for name in NAMES]}]

    widths = [CHANNELS, *[2] * (len(WINDOWS) - 1)]
    silent = [
        {"weight": [[0, 0]] * width * window, "bias": [0, 0]}
        for width, window in zip(widths, WINDOWS, strict=True)
    ]
    fits = {key: widened(key) for key in ("motion_network", "psnr_network")}
    return content | fits | {"version": 2, "evidence": NAMES, "plane_reader": silent}
