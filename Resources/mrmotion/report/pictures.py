"""Slices of a scan as pictures, in the radiological convention: the patient's right is on the left."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mrmotion.dhogm.result import Check
from mrmotion.report.colours import MOTION, Scale, difference_scale, grey_scale
from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, ras_view

# For each plane: the RAS axis that it cuts, and the letters of its left and right edges.
PLANES = {"axial": (2, "RL"), "coronal": (1, "RL"), "sagittal": (0, "AP")}
# Where each axis is cut, as a share of the brain's box: off the midline, where there is little to see.
CUTS = (0.62, 0.45, 0.62)
MARGIN_MM = 6
INK = (225, 225, 225)


@dataclass(frozen=True, eq=False)
class Frame:
    """Where to cut a head and how to window it, so that several scans on its grid are drawn alike.

    >>> scan = Scan(np.ones((20, 20, 20), np.float32), np.eye(4))
    >>> Frame.around(scan, scan.voxels > 0).picture(scan, "axial", size=64).size
    (64, 64)
    """

    box: tuple[slice, ...]
    cuts: tuple[int, ...]
    grey: Scale
    visible: np.ndarray | None

    @classmethod
    def around(cls, scan: Scan, mask: np.ndarray, *, whole_head: bool = False) -> Self:
        """Frame the brain. All outside ``mask`` is black, the face with it, unless ``whole_head``."""
        brain = ras_view(scan.with_voxels(mask.astype(bool, copy=False)))
        tight = bounding_box(brain.voxels)
        cuts = tuple(
            int(side.start + cut * (side.stop - side.start)) for side, cut in zip(tight, CUTS, strict=True)
        )
        grey = grey_scale(scan, mask.astype(bool, copy=False))
        if whole_head:
            return cls(tuple(slice(0, side) for side in brain.shape), cuts, grey, None)
        margin = np.ceil(MARGIN_MM / brain.spacing).astype(int).tolist()
        return cls(bounding_box(brain.voxels, margin), cuts, grey, brain.voxels)

    def picture(
        self,
        scan: Scan,
        plane: str,
        *,
        scale: Scale | None = None,
        overlay: Scan | None = None,
        overlay_scale: Scale = MOTION,
        opacity: float = 0.35,
        size: int = 320,
    ) -> Image.Image:
        """One slice, true to shape, on a black square of ``size`` pixels. All planes share one zoom."""
        axis, letters = PLANES[plane]
        scan = ras_view(scan)
        pixels = (scale or self.grey).paint(self._cut(scan.voxels, axis))
        if overlay is not None:
            scores = self._cut(ras_view(overlay).voxels, axis)
            weight = opacity * (scores >= overlay_scale.floor)[..., np.newaxis]
            pixels = ((1 - weight) * pixels + weight * overlay_scale.paint(scores)).astype(np.uint8)
        if self.visible is not None:
            pixels[~self._cut(self.visible, axis)] = 0

        extent = scan.spacing * [side.stop - side.start for side in self.box]
        width, height = np.maximum(np.delete(extent, axis) * size // extent.max(), 1).astype(int).tolist()
        square = Image.new("RGB", (size, size))
        drawn = Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)
        square.paste(drawn, ((size - width) // 2, (size - height) // 2))
        draw, small = ImageDraw.Draw(square), font(max(size // 26, 9))
        draw.text((size // 12, size - 4), letters[0], INK, small, anchor="ld")
        draw.text((size - size // 12, size - 4), letters[1], INK, small, anchor="rd")
        return square

    def _cut(self, voxels: np.ndarray, axis: int) -> np.ndarray:
        index: list[slice | int] = list(self.box)
        index[axis] = self.cuts[axis]
        return voxels[tuple(index)].T[::-1, ::-1]


def check_picture(
    scan: Scan, mask: np.ndarray, motion_map: Scan | None = None, *, whole_head: bool = False, size: int = 320
) -> Image.Image:
    """The three planes in a row, under the motion map if one is given. ``mask`` is on ``scan``'s grid."""
    frame = Frame.around(scan, mask, whole_head=whole_head)
    return grid([[frame.picture(scan, plane, overlay=motion_map, size=size) for plane in PLANES]])


def thumbnail(check: Check, *, size: int = 160) -> Image.Image:
    """`check_picture` of a check: the brain alone, under its motion map."""
    return check_picture(check.head.scan, check.head.mask, check.motion_map(), size=size)


def comparison_picture(
    scans: Mapping[str, Scan],
    mask: np.ndarray,
    *,
    difference: Scan | None = None,
    planes: Sequence[str] = ("axial", "sagittal"),
    whole_head: bool = False,
    size: int = 320,
) -> Image.Image:
    """A titled column for each scan, all in the first one's window, and a last one for ``difference``."""
    first = next(iter(scans.values()))
    frame = Frame.around(first, mask, whole_head=whole_head)
    columns = [(title, scan, frame.grey) for title, scan in scans.items()]
    if difference is not None:
        scale = difference_scale(first)
        columns.append((f"Difference ({scale.low:g} to {scale.high:g})", difference, scale))
    rows = [
        [frame.picture(scan, plane, scale=scale, size=size) for _, scan, scale in columns] for plane in planes
    ]
    return grid(rows, titles=[title for title, _, _ in columns])


def grid(rows: Sequence[Sequence[Image.Image]], *, titles: Sequence[str] = ()) -> Image.Image:
    """Pictures of one size, side by side, under their columns' titles."""
    width, height = rows[0][0].size
    top = max(width // 10, 22) if titles else 0
    sheet = Image.new("RGB", (width * len(rows[0]), top + height * len(rows)))
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            sheet.paste(picture, (across * width, top + down * height))
    for across, title in enumerate(titles):
        ImageDraw.Draw(sheet).text(((across + 0.5) * width, top / 2), title, INK, font(top // 2), anchor="mm")
    return sheet


def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def encode(picture: Image.Image) -> bytes:
    """As PNG."""
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=1)
    return buffer.getvalue()


def data_uri(picture: Image.Image) -> str:
    """The picture as an ``<img src>``."""
    return f"data:image/png;base64,{base64.b64encode(encode(picture)).decode()}"
