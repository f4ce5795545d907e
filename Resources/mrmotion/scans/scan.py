"""A scan: voxels, and the affine that places them in the patient."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# DICOM and ITK count towards the patient's left and back. The matrix is its own inverse.
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Scan:
    """A 3D image whose ``affine`` takes a voxel index (i, j, k) to RAS millimetres.

    ``description`` is from its file's header, and is not passed on to scans made from this one.

    >>> Scan(np.zeros((4, 5, 6), np.float32), np.diag([1.0, 1.0, 2.0, 1.0])).spacing.tolist()
    [1.0, 1.0, 2.0]
    """

    voxels: np.ndarray
    affine: np.ndarray
    description: str = ""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.voxels.shape

    @property
    def spacing(self) -> np.ndarray:
        """The voxel's sides, in millimetres."""
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def with_voxels(self, voxels: np.ndarray) -> Self:
        """Other values on the same grid."""
        return type(self)(voxels, self.affine)
