"""The two plots that explain a verdict. Their background is clear, to suit light and dark themes alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from mrmotion.report.pictures import font

SIZE = (400, 150)
ZOOM = 2  # drawn at twice the size shown, for smooth lines and dense screens
INK, LINE, FAINT = (128, 128, 128, 255), (45, 125, 210, 255), (45, 125, 210, 110)
MARK, SHADE = (225, 105, 20, 255), (225, 105, 20, 90)
COMPARED_BINS = (0, 5)


def band_plot(
    profile: Mapping[str, Any],
    *,
    ends: tuple[str, str] = ("coarse detail", "fine detail"),
    limit: str = "limit",
) -> Image.Image:
    """The departure of each k-space plane from its neighbours, with damaged bands shaded.

    ``profile`` is ``check.to_dict()["encoding"]["profile"]``.
    """
    frequency, departure = np.array(profile["frequency"]), np.abs(profile["departure"])
    threshold = profile["threshold"]
    # A floor on the height keeps a still scan's curve flat.
    axes = _Axes(frequency.max(), max(1.1 * departure.max(), 2.5 * threshold), ends)
    for band in profile["bands"]:
        axes.bar(band["start"] - axes.right / 200, band["stop"] + axes.right / 200, axes.top, SHADE)
    for start in np.linspace(0, axes.right, 50, endpoint=False):
        axes.line([start, start + axes.right / 100], [threshold] * 2, INK, 1)
    axes.label(axes.right, threshold, limit, INK, "rd")
    axes.line(frequency, departure, LINE, 2)
    return axes.image


def histogram_plot(
    shares: Sequence[float], *, ends: tuple[str, str] = ("flat", "sharp edges")
) -> Image.Image:
    """The histogram of gradient magnitudes, with the two bins that DHoGM compares picked out."""
    axes = _Axes(len(shares), 1.18 * max(shares), ends)
    for index, share in enumerate(shares):
        axes.bar(index + 0.1, index + 0.85, share, MARK if index in COMPARED_BINS else FAINT)
    for index in COMPARED_BINS:
        axes.label(index + 0.5, shares[index], str(index), MARK, "md")
    return axes.image


class _Axes:
    """A plotting area from (0, 0) to (``right``, ``top``), with a word under each end."""

    def __init__(self, right: float, top: float, ends: tuple[str, str]) -> None:
        self.right, self.top = right, top
        self.image = Image.new("RGBA", (SIZE[0] * ZOOM, SIZE[1] * ZOOM))
        self._draw = ImageDraw.Draw(self.image)
        self.line([0, 0, right], [top, 0, 0], INK, 1)
        self.label(0, -0.03 * top, ends[0], INK, "la")
        self.label(right, -0.03 * top, ends[1], INK, "ra")

    def line(self, xs: Any, ys: Any, colour: tuple[int, ...], width: int) -> None:
        points = [self._pixel(x, y) for x, y in zip(xs, ys, strict=True)]
        self._draw.line(points, colour, width * ZOOM, joint="curve")

    def bar(self, left: float, right: float, height: float, colour: tuple[int, ...]) -> None:
        self._draw.rectangle([self._pixel(left, height), self._pixel(right, 0)], colour)

    def label(self, x: float, y: float, text: str, colour: tuple[int, ...], anchor: str) -> None:
        self._draw.text(self._pixel(x, y), text, colour, font(12 * ZOOM), anchor=anchor)

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        return ZOOM * (4 + (SIZE[0] - 8) * x / self.right), ZOOM * (4 + (SIZE[1] - 26) * (1 - y / self.top))
