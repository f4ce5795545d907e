"""How a model's training scans were prepared, and doing the like to a scan that it corrects."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.conform import FIELD_OF_VIEW, Cube
from mrmotion.mamoc.frame import Frame
from mrmotion.scans import registration
from mrmotion.scans.geometry import coarsen, resample
from mrmotion.scans.head import Head
from mrmotion.scans.scan import Scan

TEMPLATE_SPACING = 2.0
# A smaller turn is not worth an interpolation.
LEAST_TURN = np.radians(2)


@dataclass(frozen=True)
class Preprocessing:
    """What `mrmotion prepare` did.

    ``size`` is the side in voxels of the cube that scans were conformed to, or 0. With ``warp`` they were
    registered to a template and normalised, and ``template`` is its brain, in RAS order at 2 mm.
    """

    size: int = 0
    deface: bool = False
    warp: bool = False
    template: np.ndarray | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if (
            not isinstance(self.size, int)
            or self.size not in (0, 64, 128, 256)
            or self.warp > bool(self.size)
        ):
            raise ValueError("size is 64, 128 or 256; or, without warp, 0")
        brain = self.template
        if brain is not None and not (
            brain.ndim == 3 and 16 <= min(brain.shape) <= max(brain.shape) <= 256 and brain.max() > 0
        ):
            raise ValueError("the template is no brain")

    @property
    def steps(self) -> dict[str, int]:
        return {"size": self.size, "deface": self.deface, "warp": self.warp}

    @property
    def voxel_size(self) -> float:
        return FIELD_OF_VIEW / self.size if self.size else 0.0

    def frame(self, head: Head, direction: Sequence[float], inference: Inference, *, multiple: int) -> Frame:
        if not self.size:
            return Frame(head, direction, inference, multiple=multiple)
        return _PreparedFrame(head, direction, inference, self, multiple=multiple)


class _PreparedFrame(Frame):
    """A frame on the conformed head, turned as the template is.

    The warp is left out: it made the training pairs match, and would only smear what goes back to the scan.
    """

    def __init__(
        self,
        head: Head,
        direction: Sequence[float],
        inference: Inference,
        done: Preprocessing,
        *,
        multiple: int,
    ) -> None:
        self._cube = Cube(head, done.size)
        head = self._cube.head()
        self._turn = np.eye(4) if done.template is None else _turn_to(done.template, head)
        mask = _turned(head.mask, self._turn, order=0)
        pointing = (self._turn[:3, :3].T @ direction).tolist()
        super().__init__(
            Head(head.scan, mask, head.white_matter, head.scan), pointing, inference, multiple=multiple
        )

    def enter(self, voxels: np.ndarray) -> np.ndarray:
        return super().enter(_turned(self._cube.enter(voxels).voxels, self._turn, order=3))

    def leave(self, change: np.ndarray) -> np.ndarray:
        return self._cube.leave(_turned(super().leave(change), np.linalg.inv(self._turn), order=3))


def _turn_to(template: np.ndarray, head: Head) -> np.ndarray:
    """About the cube's centre: from the voxel indices of the head posed like the template, to its own."""
    brain = Scan(head.scan.voxels * head.mask, np.diag([*head.scan.spacing, 1]))
    target = Scan(template, np.diag([*[TEMPLATE_SPACING] * 3, 1]))
    around = ndimage.maximum_filter(template > 0, 5)
    rotation = registration.rigid_motion(coarsen(brain, TEMPLATE_SPACING), target, around)[:3, :3].T
    turn, centre = np.eye(4), (np.array(brain.shape) - 1) / 2
    if Rotation.from_matrix(rotation).magnitude() > LEAST_TURN:
        turn[:3, :3], turn[:3, 3] = rotation, centre - rotation @ centre
    return turn


def _turned(voxels: np.ndarray, turn: np.ndarray, *, order: int) -> np.ndarray:
    if (turn == np.eye(4)).all():
        return voxels
    return resample(Scan(voxels, np.eye(4)), voxels.shape, turn, order=order).voxels
