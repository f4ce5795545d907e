"""Axis order, resampling and boxes: all the geometry that the methods need."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from mrmotion.scans.scan import Scan


def to_ras(scan: Scan) -> Scan:
    """Permute and flip the axes to run right, anterior and superior, as nearly as they can.

    No value changes, and every voxel keeps its place in the patient.

    >>> to_ras(Scan(np.zeros((2, 3, 4)), np.eye(4)[:, [2, 0, 1, 3]])).shape
    (3, 4, 2)
    """
    view = ras_view(scan)
    return view.with_voxels(in_row_order(view.voxels))


def orient_like(scan: Scan, reference: Scan) -> Scan:
    """Give ``scan`` the axis order and directions of ``reference``: the inverse of `to_ras`."""
    view = view_like(scan, reference)
    return view.with_voxels(in_row_order(view.voxels))


def ras_view(scan: Scan) -> Scan:
    """`to_ras` without a copy, for reading a few of the voxels."""
    return _rearrange(scan, *_ras_axes(scan.affine))


def view_like(scan: Scan, reference: Scan) -> Scan:
    """`orient_like` without a copy."""
    order, flipped = _ras_axes(reference.affine)
    inverse = np.argsort(order)
    result = _rearrange(ras_view(scan), inverse, flipped[inverse])
    # Flipping twice leaves rounding in the affine, and an output must have exactly its input's.
    return reference.with_voxels(result.voxels) if same_grid(result, reference) else result


def same_grid(first: Scan, second: Scan) -> bool:
    return first.shape == second.shape and np.allclose(first.affine, second.affine, rtol=0, atol=1e-3)


def resample(scan: Scan, shape: Sequence[int], affine: np.ndarray, *, order: int = 1) -> Scan:
    """Interpolate onto another grid with a spline of the given ``order``; zero outside the scan."""
    mapping = np.linalg.solve(scan.affine, affine)
    voxels = scan.voxels if order == 0 else scan.voxels.astype(np.float32, copy=False)
    steps = np.diag(mapping)[:3]
    if order <= 1 and np.allclose(mapping[:3, :3], np.diag(steps), rtol=0, atol=1e-6):
        for axis in np.argsort(np.divide(shape, scan.shape)):  # shrink first, to keep the arrays small
            positions = mapping[axis, 3] + steps[axis] * np.arange(shape[axis])
            voxels = _interpolate_axis(voxels, positions, int(axis), order)
        return Scan(np.ascontiguousarray(voxels), affine)

    from scipy import ndimage

    voxels = ndimage.affine_transform(
        voxels, mapping, output_shape=tuple(shape), order=order, mode="grid-constant"
    )
    return Scan(voxels, affine)


def coarsen(scan: Scan, spacing: float) -> Scan:
    """A copy with cubic voxels of ``spacing`` mm along the scan's own axes, averaged against aliasing."""
    steps = spacing / scan.spacing
    shape = np.maximum(np.round(scan.shape / steps), 1).astype(int)
    mapping = np.diag([*steps, 1.0])
    mapping[:3, 3] = (np.subtract(scan.shape, 1) - steps * (shape - 1)) / 2
    weights = [
        _gaussian_weights(start + step * np.arange(count), size, max(0.375 * step, 0.4))
        for start, step, count, size in zip(mapping[:3, 3], steps, shape, scan.shape, strict=True)
    ]
    return Scan(apply_per_axis(scan.voxels, weights), scan.affine @ mapping)


def smooth(voxels: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian smoothing over ``sigma`` voxels, by matrix products: quick on small grids, however wide."""
    return apply_per_axis(voxels, [_gaussian_weights(np.arange(size), size, sigma) for size in voxels.shape])


def bounding_box(mask: np.ndarray, margin: int | Sequence[int] | np.ndarray = 0) -> tuple[slice, ...]:
    """The smallest box round the true voxels, grown by ``margin`` voxels as far as the array allows.

    >>> bounding_box(np.arange(10) == 8, 2)
    (slice(6, 10, None),)
    """
    box = []
    for axis, grow in enumerate(np.broadcast_to(margin, mask.ndim)):
        others = tuple(other for other in range(mask.ndim) if other != axis)
        (filled,) = np.nonzero(mask.any(axis=others))
        if not filled.size:
            raise ValueError("an empty mask has no bounding box")
        box.append(slice(int(max(filled[0] - grow, 0)), int(min(filled[-1] + 1 + grow, mask.shape[axis]))))
    return tuple(box)


def crop(scan: Scan, box: Sequence[slice]) -> Scan:
    """The part of a scan inside ``box``, in the same place in the patient."""
    affine = scan.affine.copy()
    affine[:, 3] = scan.affine @ [*(side.start or 0 for side in box), 1]
    return Scan(scan.voxels[tuple(box)], affine)


def apply_per_axis(voxels: np.ndarray, weights: Sequence[np.ndarray]) -> np.ndarray:
    """Multiply along each axis by its own matrix of (new position, old position)."""
    first, second, third = weights
    voxels = voxels.astype(np.float32, copy=False)
    return second @ (first @ voxels.reshape(len(voxels), -1)).reshape(-1, *voxels.shape[1:]) @ third.T


def window(
    voxels: np.ndarray, start: Sequence[int] | np.ndarray, shape: Sequence[int] | np.ndarray
) -> np.ndarray:
    """A copy of the box of ``shape`` at index ``start``, with zeros where it reaches past the array.

    >>> window(np.array([1, 2, 3]), [-1], [3]).tolist()
    [0, 1, 2]
    """
    result = np.zeros(tuple(shape), voxels.dtype)
    low, high = np.clip(start, 0, voxels.shape), np.clip(np.add(start, shape), 0, voxels.shape)
    result[tuple(map(slice, low - start, high - start))] = voxels[tuple(map(slice, low, high))]
    return result


def fourier_resize(voxels: np.ndarray, shape: Sequence[int] | np.ndarray) -> np.ndarray:
    """The same field of view in another number of voxels, by cropping or padding k-space. Voxel 0 stays."""
    from scipy import fft

    for axis, (before, after) in enumerate(zip(voxels.shape, shape, strict=True)):
        if before != after:
            voxels = fft.irfft(fft.rfft(voxels, axis=axis), after, axis=axis) * np.float32(after / before)
    return voxels


def _ras_axes(affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For R, A and S in turn: the nearest voxel axis, and whether it runs the other way."""
    directions = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    order = np.array(max(permutations(range(3)), key=lambda axes: np.abs(directions[range(3), axes]).sum()))
    return order, directions[range(3), order] < 0


def _rearrange(scan: Scan, order: np.ndarray, flipped: np.ndarray) -> Scan:
    axes = np.flatnonzero(flipped)
    voxels = np.flip(scan.voxels.transpose(order), tuple(axes))
    affine = scan.affine[:, [*order, 3]].astype(np.float64)
    for axis in axes:
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
        affine[:, axis] *= -1
    return Scan(voxels, affine)


def in_row_order(voxels: np.ndarray) -> np.ndarray:
    """`numpy.ascontiguousarray`, but quick on files' column order: planes are turned in the cache."""
    fastest = int(np.abs(voxels.strides).argmin())
    if fastest == 2 or not all(voxels.strides):
        return np.ascontiguousarray(voxels)
    result = np.empty(voxels.shape, voxels.dtype)
    for target, plane in zip(*(np.moveaxis(each, 1 - fastest, 0) for each in (result, voxels)), strict=True):
        target[...] = plane.copy(order="K")
    return result


def _interpolate_axis(voxels: np.ndarray, positions: np.ndarray, axis: int, order: int) -> np.ndarray:
    def taken(index: np.ndarray, weight: np.ndarray) -> np.ndarray:
        weight = weight * ((index >= 0) & (index < voxels.shape[axis]))
        values = voxels.take(index.astype(np.intp), axis, mode="clip")
        values *= weight.astype(voxels.dtype).reshape([-1 if each == axis else 1 for each in range(3)])
        return values

    if order == 0:
        return taken(np.floor(positions + 0.5), np.ones_like(positions))
    below = np.floor(positions)
    result = taken(below, 1 - (positions - below))
    result += taken(below + 1, positions - below)
    return result


def _gaussian_weights(positions: np.ndarray, size: int, sigma: float) -> np.ndarray:
    distance = np.abs(positions.clip(0, size - 1)[:, None] - np.arange(size)) / sigma
    weights = np.exp(-0.5 * distance**2) * (distance < 4)  # subnormal weights would be slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
