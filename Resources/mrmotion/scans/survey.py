"""A coarse survey of a scan by a small U-Net, run in NumPy, to find the brain.

The network sees 4 mm voxels. It predicts the distance to the brain's surface, which is smooth, so
interpolating it places that surface to about a millimetre. ``training/brain_survey.py`` fits it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from mrmotion.errors import MRMotionError
from mrmotion.scans.geometry import bounding_box, coarsen, resample, smooth
from mrmotion.scans.scan import Scan

WEIGHTS = Path(__file__).parents[1] / "models" / "brain-survey.npz"
FORMAT_VERSION = 1
SPACING_MM = 4.0
DEPTH_UNIT_MM = 8.0

# name: (kernel side, stride, channels in, channels out)
LAYERS = {
    "stem": (4, 2, 2, 24),
    "fine_in": (3, 1, 24, 24),
    "to_middle": (2, 2, 24, 40),
    "middle_in": (3, 1, 40, 40),
    "to_coarse": (2, 2, 40, 64),
    "coarse_1": (3, 1, 64, 64),
    "coarse_2": (3, 1, 64, 64),
    "coarse_3": (3, 1, 64, 64),
    "from_coarse": (1, 1, 64, 8 * 40),
    "middle_out": (3, 1, 40, 40),
    "from_middle": (1, 1, 40, 8 * 24),
    "fine_out": (3, 1, 24, 24),
    "depth": (1, 1, 24, 8),
}
STRIDE = 8
_MIN_SIDE = 56
_SMALLEST_BRAIN_ML = 200  # a newborn's is about 400
_MAX_EXTENT_MM = 700


@dataclass(frozen=True, eq=False)
class Survey:
    """``coarse`` is the scan at 4 mm, and ``depth``, on its grid, the millimetres below the brain's surface.

    It is negative outside the brain, and means little beyond 8 mm either way.
    """

    coarse: Scan
    depth: np.ndarray

    @property
    def brain(self) -> np.ndarray:
        return self.depth > 0

    @property
    def millilitres(self) -> float:
        return float(self.brain.sum() * SPACING_MM**3 / 1000)

    def depth_on(self, grid: Scan) -> np.ndarray:
        """The depth at each voxel of another scan of the same head."""
        # One more voxel all round, so that a brain at the edge of the field of view does not fade out.
        shift = np.eye(4)
        shift[:3, 3] = -1
        padded = Scan(np.pad(self.depth, 1, mode="edge"), self.coarse.affine @ shift)
        return resample(padded, grid.shape, grid.affine).voxels

    def box_on(self, grid: Scan) -> tuple[slice, ...]:
        """A box round the brain, in the voxels of the surveyed scan."""
        corners = np.array([[side.start - 1, side.stop] for side in bounding_box(self.brain)] + [[1, 1]])
        limits = np.linalg.solve(grid.affine, self.coarse.affine @ corners)[:3]
        return tuple(slice(max(int(low), 0), int(high) + 2) for low, high in limits)

    @property
    def has_brain(self) -> bool:
        return self.millilitres >= _SMALLEST_BRAIN_ML


def survey(scan: Scan) -> Survey:
    """Survey a scan whose axes are in RAS order."""
    if (extent := (scan.spacing * scan.shape).max()) > _MAX_EXTENT_MM:
        raise MRMotionError(
            f"Its header makes it {extent:.0f} mm across, which is no head. Check the voxel size."
        )
    layers = _shipped_weights()
    coarse = coarsen(scan, SPACING_MM)
    # The network never saw a brain fill its view, so a tightly cropped scan gets air round it.
    missing = np.maximum(_MIN_SIDE - np.array(coarse.shape), -np.array(coarse.shape) % STRIDE)
    before = missing // 2
    inputs = np.pad(network_inputs(coarse.voxels), [*zip(before, missing - before, strict=True), (0, 0)])
    depth = network(inputs[None], lambda name, features: convolve(features, name, layers))
    inside = (0, *map(slice, before, before + coarse.shape))
    return Survey(coarse, _one_solid(depth[inside] * DEPTH_UNIT_MM))


def network_inputs(voxels: np.ndarray) -> np.ndarray:
    """Brightness relative to the whole head, and to the surroundings, which a bias field leaves alone."""
    voxels = (voxels - np.percentile(voxels[::2, ::2, ::2], 0.5)).clip(0)
    bright = voxels[voxels > voxels.mean()]
    if bright.size:
        voxels = (voxels / np.percentile(bright, 80)).clip(0, 3)
    surroundings = (smooth(voxels**2, 3.0) + 1e-3) / (smooth(voxels, 3.0) + 1e-2)
    return np.stack([voxels, voxels / surroundings], axis=-1).astype(np.float32)


def network(inputs: Any, layer: Callable[[str, Any], Any]) -> Any:
    """The U-Net, on NumPy arrays or torch tensors of [batch, x, y, z, channel]. ``layer`` convolves."""

    def block(name: str, features: Any) -> Any:
        return features + layer(name, features).clip(0)

    fine = block("fine_in", layer("stem", inputs - 0.5).clip(0))
    middle = block("middle_in", layer("to_middle", fine).clip(0))
    coarse = layer("to_coarse", middle).clip(0)
    for name in ("coarse_1", "coarse_2", "coarse_3"):
        coarse = block(name, coarse)
    middle = block("middle_out", middle + _unfold(layer("from_coarse", coarse)))
    fine = block("fine_out", fine + _unfold(layer("from_middle", middle)))
    return _unfold(layer("depth", fine))[..., 0]


def _one_solid(depth: np.ndarray) -> np.ndarray:
    """Keep the largest piece of brain, and fill its holes."""
    solid = _largest(depth > 0)
    holes = ~_largest(np.pad(~solid, 1, constant_values=True))[1:-1, 1:-1, 1:-1] & ~solid
    return np.where(holes, DEPTH_UNIT_MM, np.where(solid, depth, -np.abs(depth)))


def _largest(region: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(region)
    return pieces == 1 + np.bincount(pieces[region] - 1).argmax() if count else region


def _unfold(features: Any) -> Any:
    """Spread each voxel's channels over 2x2x2 voxels."""
    batch, x, y, z, channels = features.shape
    cells = features.reshape(batch, x, y, z, 2, 2, 2, channels // 8)  # batch x y z dx dy dz channel
    cells = cells.swapaxes(2, 4).swapaxes(3, 4).swapaxes(4, 5)  # batch x dx y dy z dz channel
    return cells.reshape(batch, 2 * x, 2 * y, 2 * z, channels // 8)


def convolve(features: np.ndarray, name: str, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """One layer in NumPy, on a batch of one."""
    side, stride, _, channels = LAYERS[name]
    padded = np.pad(features[0], [((side - stride) // 2,) * 2] * 3 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side, side, padded.shape[-1]))
    windows = windows[::stride, ::stride, ::stride, 0]  # x y z dx dy dz channel
    matrix = weights[f"{name}.weight"].T
    # One plane at a time, so that the unrolled windows stay in the processor's cache.
    planes = [plane.reshape(-1, len(matrix)) @ matrix for plane in windows]
    return np.reshape(planes, (1, *windows.shape[:3], channels)) + weights[f"{name}.bias"]


@cache
def _shipped_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
