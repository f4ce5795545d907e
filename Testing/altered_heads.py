"""Heads altered into those that users have. Each takes and gives a scan in RAS order and its true mask."""

from functools import partial

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, coarsen, crop, resample, smooth


def dice(first, second):
    return 2 * np.count_nonzero(first & second) / (np.count_nonzero(first) + np.count_nonzero(second))


def level(scan, mask):
    """The voxels, with white matter at 1."""
    return scan.voxels / np.float32(np.percentile(scan.voxels[mask], 80))


def places(scan, mask):
    """Millimetres from the brain's centre along each axis."""
    centre = [(side.start + side.stop) / 2 for side in bounding_box(mask)]
    axes = zip(scan.shape, centre, scan.spacing, strict=True)
    return np.ix_(*[((np.arange(size) - middle) * side).astype(np.float32) for size, middle, side in axes])


def noise(scan, seed=0):
    return np.random.default_rng(seed).standard_normal(scan.shape, np.float32)


def stripped(scan, mask):
    return scan.with_voxels(scan.voxels * mask), mask


def defaced(scan, mask):
    _, y, z = places(scan, mask)
    return scan.with_voxels(scan.voxels * (y - 1.4 * z < (y - 1.4 * z + 0 * mask)[mask].max() + 3)), mask


def z_scored(scan, mask):
    return scan.with_voxels((scan.voxels - scan.voxels.mean()) / scan.voxels.std()), mask


def noisy(scan, mask):
    return scan.with_voxels(np.hypot(level(scan, mask) + 0.12 * noise(scan), 0.12 * noise(scan, 1))), mask


def biased(scan, mask):
    """Three times as bright at the back as at the front, and half as bright again at the surface."""
    x, y, z = places(scan, mask)
    surface = 1 + 0.5 * np.minimum((x**2 + y**2 + z**2) / 80**2, 1.5)
    return scan.with_voxels(scan.voxels * np.exp(-y / 160) * surface), mask


def mp2rage(scan, mask):
    """Where there is no signal, the values are noise over the whole scale."""
    value = level(scan, mask)
    inside = np.interp(value, [0.2, 0.6, 1, 1.4], [200, 1700, 3100, 3900])
    air = (value < 0.15) & (smooth(mask, 2 / scan.spacing.mean()) < 0.05)
    return scan.with_voxels(np.where(air, 2048 + 1100 * noise(scan), inside).clip(0, 4095)), mask


def enhanced(scan, mask):
    """Bright dura and vessels, and a 5 cm tumour with an enhancing rim and oedema."""
    value, (x, y, z) = level(scan, mask), places(scan, mask)
    edge, patches = smooth(mask, 1.5 / scan.spacing.mean()), smooth(noise(scan), 2 / scan.spacing.mean())
    vessels = mask & (value < 0.55) & (patches > patches.std())
    value = np.where(((edge > 0.15) & (edge < 0.4)) | vessels, value + 1, value)
    radius = np.sqrt((x - 25) ** 2 + (y - 10) ** 2 + (z - 20) ** 2)
    return scan.with_voxels(
        value * np.where(mask, np.interp(radius, [14, 17, 25, 27, 38], [0.4, 2, 2, 0.7, 1]), 1)
    ), mask


def small(scan, mask):
    """The size of a one-year-old's head, or less."""
    return Scan(scan.voxels, scan.affine @ np.diag([0.78, 0.78, 0.78, 1])), mask


def tilted(scan, mask):
    """The head turned by 35 degrees on the grid."""
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_rotvec([30, 12, 12], degrees=True).as_matrix()
    centre = (scan.affine @ [*ndimage.center_of_mass(mask), 1])[:3]
    turn[:3, 3] = centre - turn[:3, :3] @ centre
    head, brain = coarsen(scan, 1.6), coarsen(scan.with_voxels(mask), 1.6)
    head, brain = (resample(each, head.shape, turn @ head.affine).voxels for each in (head, brain))
    return Scan(head, np.diag([1.6, 1.6, 1.6, 1])), brain > 0.5


def wrong_axes(scan, mask):
    affine = np.diag([*scan.spacing[[1, 2, 0]], 1])
    return Scan(scan.voxels.transpose(1, 2, 0)[:, ::-1], affine), mask.transpose(1, 2, 0)[:, ::-1]


def off_centre(scan, mask):
    """Cropped to the brain on three sides, with 8 cm of air on the others."""
    box = tuple(slice(side.start, None) for side in bounding_box(mask))
    more = [(0, int(80 / side)) for side in scan.spacing]
    return Scan(np.pad(scan.voxels[box], more), scan.affine), np.pad(mask[box], more)


def at_2_mm(scan, mask):
    return coarsen(scan, 2), coarsen(scan.with_voxels(mask), 2).voxels > 0.5


def moved(scan, mask):
    """A third of the k-space planes come from the head 6 mm away."""
    planes = np.fft.rfftn(scan.voxels, axes=(2, 1))
    spoilt = np.random.default_rng(0).random(planes.shape[1]) < 0.33
    spoilt[:3] = False
    planes[:, spoilt] = np.roll(
        np.fft.rfftn(np.roll(scan.voxels, int(6 / scan.spacing[2]), 2), axes=(2, 1)), 1, 0
    )[:, spoilt]
    return scan.with_voxels(np.abs(np.fft.irfftn(planes, scan.shape[:0:-1], axes=(2, 1)))), mask


def cut(scan, mask, *, axis, share):
    """The view misses a share of the brain: at the low end of the axis, or if negative, the high end."""
    box = [slice(None)] * 3
    place = int(np.quantile(np.nonzero(mask)[axis], share % 1))
    box[axis] = slice(place, None) if share > 0 else slice(0, place)
    return crop(scan, box), mask[tuple(box)]


def half_zeroed(scan, mask):
    kept = places(scan, mask)[0] > 0
    return scan.with_voxels(scan.voxels * kept), mask & kept


def repainted(scan, mask, *, fluid, grey):
    """Another sequence of the same brain, with white matter at 1."""
    value = level(scan, mask)
    tissue = mask & (value > 0.45)
    value = value * 0.83 * (smooth(tissue, 15) + 1e-6) / (smooth(value * tissue, 15) + 1e-6)
    # By volume, a brain is about an eighth fluid, half grey matter and the rest white.
    inside = np.interp(value, np.percentile(value[mask], [3, 18, 48, 68]), [fluid, grey, grey, 1])
    painted = smooth(np.where(mask, inside, level(scan, mask)), 0.5)
    return scan.with_voxels(np.abs(painted + 0.04 * noise(scan))), mask


JUDGED = {
    **{
        each.__name__: each for each in (stripped, defaced, z_scored, noisy, biased, mp2rage, enhanced, small)
    },
    **{each.__name__: each for each in (tilted, wrong_axes, off_centre, at_2_mm, moved)},
    "low_contrast": partial(repainted, fluid=0.4, grey=0.85),
    "bottom_5%_cut": partial(cut, axis=2, share=0.05),
    "top_5%_cut": partial(cut, axis=2, share=-0.05),
    "side_3%_cut": partial(cut, axis=0, share=0.03),
}
REFUSED = {
    "t2": partial(repainted, fluid=2.8, grey=1.4),
    "flair": partial(repainted, fluid=0.25, grey=1.2),
    "half_zeroed": half_zeroed,
    "top_30%_cut": partial(cut, axis=2, share=-0.3),
    "bottom_35%_cut": partial(cut, axis=2, share=0.35),
    "front_35%_cut": partial(cut, axis=1, share=-0.35),
}
