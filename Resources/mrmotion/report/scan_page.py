"""The report on one scan: a single HTML file that needs nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image

from mrmotion.report.colours import MOTION
from mrmotion.report.pictures import check_picture, comparison_picture, data_uri
from mrmotion.report.plots import band_plot, histogram_plot
from mrmotion.scans import Scan
from mrmotion.scans.files import PathLike, atomic_write

HEADLINES = {
    "none": "&#10004; No visible motion",
    "mild": "&#9650; Mild motion",
    "severe": "&#10006; Severe motion",
}
WORST_REGIONS = 5
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2228 }
body { max-width: 960px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.1em; color: #59636e; margin: 0 } h2 { font-size: 1.15em; margin-top: 1.8em }
.verdict { font-size: 1.9em; font-weight: 600; margin: .2em 0 0 }
img { display: block; width: 100% } figure { margin: 1em 0; break-inside: avoid }
figcaption, footer { color: #59636e; font-size: .9em } footer { margin-top: 3em }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 2em }
.scale { display: inline-block; width: 9em; height: .8em }
table { border-collapse: collapse } th { font-weight: normal; color: #59636e; text-align: left }
th, td { padding: .15em 2em .15em 0; border-bottom: 1px solid #e1e4e8 }
"""


@dataclass(frozen=True)
class Repair:
    """What the report needs of a correction."""

    corrected: Scan
    message: str
    settings: Mapping[str, Any]


def write_report(
    path: PathLike,
    scan: Scan,
    result: Mapping[str, Any],
    mask: np.ndarray,
    motion_map: Scan,
    *,
    repair: Repair | None = None,
    name: str | None = None,
    whole_head: bool = False,
) -> None:
    """Write the page. ``result`` is ``check.to_dict()``; ``mask`` and ``motion_map`` are on ``scan``'s grid.

    The page has no name unless given ``name``, and shows only the brain unless ``whole_head``.
    """
    title = "Head motion report" + (f": {escape(name)}" if name else "")
    scale = Image.fromarray(MOTION.paint(np.linspace(MOTION.floor, MOTION.high, 64))[np.newaxis])
    sections = [
        _verdict(result),
        "<h2>Where it shows</h2>",
        _figure(
            check_picture(scan, mask, motion_map, whole_head=whole_head),
            "Axial, coronal and sagittal slices under the motion map",
            f'Motion score {MOTION.floor:g} <img class="scale" alt="colour scale" src="{data_uri(scale)}"> '
            f"{MOTION.high:g}. The scale is the same for every scan, and clean tissue is left uncoloured.",
        ),
        _table((region["name"], f"{region['score']:.2f}") for region in result["regions"][:WORST_REGIONS]),
        _repair(scan, mask, repair, whole_head) if repair else "",
        _evidence(result),
    ]
    page = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{STYLE}</style></head>
<body><h1>{title}</h1>
{"".join(sections)}
<footer>Made by MRMotion, for research use.</footer></body></html>
"""
    with atomic_write(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _verdict(result: Mapping[str, Any]) -> str:
    reasons = "".join(f"<li>{escape(reason)}</li>" for reason in result["reasons"])
    return (
        f'<p class="verdict">{HEADLINES[result["grade"]]}</p>'
        f"<p>Verdict: <b>{escape(result['verdict'])}</b>, "
        f"with {escape(percent(result['confidence']))} confidence.</p>"
        f"<p><b>{escape(result['advice'])}</b></p><ul>{reasons}</ul>"
    )


def _repair(scan: Scan, mask: np.ndarray, repair: Repair, whole_head: bool) -> str:
    picture = comparison_picture(
        {"Original": scan, "Corrected (derived)": repair.corrected},
        mask,
        difference=scan.with_voxels(repair.corrected.voxels - scan.voxels),
        whole_head=whole_head,
    )
    caption = "Original and corrected share one window. The verdict above is of the original."
    settings = {**repair.settings, "model": _without_folder(repair.settings["model"])}
    return (
        f"<h2>Correction</h2><p>{escape(repair.message)}</p>"
        + _figure(picture, "Original, corrected and difference", caption)
        + _table(settings.items())
    )


def _evidence(result: Mapping[str, Any]) -> str:
    encoding, published = result["encoding"], result["dhogm"]
    bands = f"Damage along the phase-encode direction ({escape(encoding['name'])}). Shaded bands are damaged."
    gradients = "Gradient histogram. Motion moves voxels from bin 0 towards bin 5."
    rows = {
        "Probability of visible motion": percent(result["p_motion"]),
        "Noise": f"{result['noise']:.1%} of white matter",
        "Published DHoGM, 2D": published["verdict_2d"],
        "Published DHoGM, 3D": f"{published['verdict_3d']} (score {published['score_3d']:.2f})",
        "Published DHoGM, both": published["verdict"],
        "Model": _without_folder(result["model"]),
    }
    return (
        '<h2>Why</h2><div class="pair">'
        + _figure(band_plot(encoding["profile"]), "Plot of damaged bands", bands)
        + _figure(histogram_plot(published["histogram"]), "Gradient histogram", gradients)
        + f"</div>{_table(rows.items())}"
    )


def percent(probability: float) -> str:
    """A probability for a reader: rounding must not turn it into a certainty.

    >>> percent(0.9987), percent(0.5), percent(0.001)
    ('>99%', '50%', '<1%')
    """
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def _figure(picture: Image.Image, alt: str, caption: str) -> str:
    return f'<figure><img alt="{alt}" src="{data_uri(picture)}"><figcaption>{caption}</figcaption></figure>'


def _table(rows: Iterable[tuple[str, Any]]) -> str:
    cells = (
        f"<tr><th>{escape(key[:1].upper() + key[1:])}</th><td>{escape(str(value))}</td></tr>"
        for key, value in rows
    )
    return f"<table>{''.join(cells)}</table>"


def _without_folder(model: str) -> str:
    return PureWindowsPath(model).name  # which splits at both kinds of slash
