"""Model files of earlier format versions, rewritten as today's with the same answers."""

from typing import Any

from mrmotion.dhogm.evidence import NAMES
from mrmotion.dhogm.plane_reader import CHANNELS, WINDOWS
from mrmotion.dhogm.verdict import UNKNOWN


def from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It had no plane reader, so it gets one that says nothing."""
    widths = [CHANNELS, *[2] * (len(WINDOWS) - 1)]
    silent = [
        {"weight": [[0, 0]] * width * window, "bias": [0, 0]}
        for width, window in zip(widths, WINDOWS, strict=True)
    ]
    return content | {"version": 2, "plane_reader": silent}


def from_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """It knew nothing of spokes, and its fits do not listen to any evidence that came after them."""

    def widened(key: str) -> list[dict[str, list]]:
        (layer,) = content[key]
        weights = dict(zip(content["evidence"], layer["weight"], strict=True))
        rows = [weights.pop(name, [0]) for name in NAMES]
        if weights:
            raise ValueError("another version of MRMotion wrote it")
        return [layer | {"weight": rows}]

    fits = {key: widened(key) for key in ("motion_network", "psnr_network")}
    spokes = {"spoke_motion_network": UNKNOWN.motion.to_json(), "spoke_psnr_network": UNKNOWN.psnr.to_json()}
    return content | fits | spokes | {"version": 3, "evidence": NAMES}
