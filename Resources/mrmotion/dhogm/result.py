"""What a check tells its caller."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from mrmotion.dhogm.maps import BoxMap

if TYPE_CHECKING:
    from mrmotion.measures.encoding import Encoding
    from mrmotion.scans import Scan
    from mrmotion.scans.head import Head

FORMAT_VERSION = 1
MOTION_MAP_RANGE = (0.0, 1.0)
PUBLISHED_MAP_RANGE = (-1.0, 3.0)
CUBOID_WORDS = (("left", "medial", "right"), ("back", "central", "front"), ("lower", "middle", "upper"))

Verdict = Literal["good", "poor"]
Grade = Literal["none", "mild", "severe"]


@dataclass(frozen=True)
class Region:
    """A named part of the brain. ``centre`` is in RAS mm, and ``score`` runs from 0 (clean) to 1."""

    name: str
    centre: tuple[float, float, float]
    score: float


@dataclass(frozen=True)
class Published:
    """The result of DHoGM as published. ``confidence`` is its equation 8, which can be under 0.5.

    ``cuboids`` has 27 scores, ``None`` where a cuboid holds no brain. ``p_poor_2d`` and ``p_poor_3d`` are
    each path's confidence in "poor". ``histogram`` is the share of voxels in each of the 60 bins of
    gradient magnitude, averaged over the cuboids; the score compares bin 5 with bin 0.
    """

    score_3d: float
    cuboids: tuple[float | None, ...]
    verdict_2d: Verdict
    verdict_3d: Verdict
    verdict: Verdict
    confidence: float
    threshold_3d: float
    p_poor_2d: float
    p_poor_3d: float
    histogram: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Check:
    """Whether the head moved, how sure that is, where it shows and what to do.

    ``confidence`` is the probability of the verdict given, so never under 0.5. ``expected_psnr`` is the
    severity on a continuous scale: the in-brain PSNR, in dB, expected against a still scan. ``noise`` is a
    fraction of white matter's intensity. ``regions`` come worst first. ``p_planes`` is ``p_motion`` without
    the evidence of motion in spokes.
    """

    verdict: Verdict
    p_motion: float
    grade: Grade
    confidence: float
    expected_psnr: float
    noise: float
    advice: str
    reasons: tuple[str, ...]
    regions: tuple[Region, ...]
    encoding: Encoding
    dhogm: Published
    model: str
    head: Head = field(repr=False)
    p_planes: float = field(repr=False)
    _motion: BoxMap = field(repr=False)
    _published: BoxMap = field(repr=False)

    def motion_map(self, *, cropped: bool = False) -> Scan:
        """The regions' scores, blended, on the input's grid or only round the brain; NaN outside it."""
        return self._motion.draw(self.head, cropped=cropped)

    def published_map(self, *, cropped: bool = False) -> Scan:
        """The same, of the 27 published cuboid scores."""
        return self._published.draw(self.head, cropped=cropped)

    def cuboid_regions(self) -> tuple[Region, ...]:
        """The published cuboids that hold brain, with their DHoGM scores, the highest first."""
        places = self._published.places(self.head).reshape(-1, 3).round(1).tolist()
        regions = [
            Region(", ".join(words), (x, y, z), score)
            for words, (x, y, z), score in zip(
                product(*CUBOID_WORDS), places, self.dhogm.cuboids, strict=True
            )
            if score is not None
        ]
        return tuple(sorted(regions, key=lambda region: -region.score))

    def to_dict(self, *, plots: bool = True) -> dict[str, Any]:
        """Plain JSON values. Without ``plots``, the histogram and the band profile's curve are left out."""
        result: dict[str, Any] = {"version": FORMAT_VERSION}
        for entry in fields(self):
            if entry.repr:
                result[entry.name] = getattr(self, entry.name)
        result = json.loads(json.dumps(result, default=_as_dict, allow_nan=False))
        if not plots:
            del result["dhogm"]["histogram"]
            del result["encoding"]["profile"]["frequency"], result["encoding"]["profile"]["departure"]
        return result


def _as_dict(value: object) -> dict[str, Any]:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    raise TypeError(f"{type(value).__name__} is not a JSON value")
