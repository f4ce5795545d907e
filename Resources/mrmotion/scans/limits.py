"""What a file must hold to be one 3D scan. Readers ask before they allocate the voxels."""

import math
from collections.abc import Sequence

import numpy as np

from mrmotion.errors import MRMotionError

MAX_VOXELS = 2048 * 1024 * 1024
COLOUR = "It is a colour image, not an MR scan. Give the scanner's grey-level 3D T1w volume."
DAMAGED = "The file is truncated or damaged. Copy or export it again."


def volume_shape(shape: Sequence[int]) -> tuple[int, ...]:
    """The three sides of a single volume, without trailing axes of length one.

    >>> volume_shape((176, 256, 256, 1))
    (176, 256, 256)
    """
    sides = tuple(map(int, shape))
    size = " x ".join(map(str, sides))
    if not sides or min(sides) < 1:
        raise MRMotionError(f"It holds no voxels (its size is {size}). Copy or export it again.")
    if len(sides) < 3 or min(sides[:3]) == 1:
        raise MRMotionError(f"It is a single slice ({size}). Give the whole 3D volume.")
    if math.prod(sides[:3]) > MAX_VOXELS:
        raise MRMotionError(
            f"It is too large: {size} voxels, past the size limit of 2048 x 1024 x 1024 in all. "
            "If its header is right, crop or downsample it."
        )
    if math.prod(sides[3:]) > 1:
        raise several_volumes(math.prod(sides[3:]))
    return sides[:3]


def several_volumes(count: int) -> MRMotionError:
    return MRMotionError(
        f"It is a 4D time series or a set of echoes ({count} volumes). Give one 3D T1w volume."
    )


def checked_affine(affine: np.ndarray | None) -> np.ndarray:
    """The affine as float64, if it places the voxels in three dimensions."""
    matrix = np.asarray(affine, np.float64)
    if matrix.shape == (4, 4) and np.isfinite(matrix).all():
        sides = np.linalg.norm(matrix[:3, :3], axis=0)
        if sides.min() > 1e-6 and abs(np.linalg.det(matrix[:3, :3] / sides)) > 0.1:
            return matrix
    raise MRMotionError(
        "Its affine (orientation and voxel size) is broken: missing, singular or not finite. "
        "Convert it from DICOM again, or repair the header."
    )
