"""Motion that Correct was never trained on. Each function gives the voxels of a scan that moved.

``size`` is about the largest turn in degrees, and ``axis`` is the slow phase-encode axis.
"""

from functools import partial

import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation


def linear(rng, slow, fast):
    return slow - slow.min()


def centric(rng, slow, fast):
    return 2 * np.abs(slow) - (slow > 0) / slow.size


def radial(rng, slow, fast):
    return (np.arctan2(fast, slow) / np.pi / rng.choice([1, 2]) + rng.random()) % 1


def elliptic(rng, slow, fast):
    return np.minimum(4 * (slow**2 + fast**2), 0.99)


def scattered(rng, slow, fast):
    return rng.random((slow + fast).shape)


def posed(rng, scan, size, axis, *, lasting, order=linear):
    """Runs of lines from the head in other poses. The centre of k-space keeps the first.

    ``order`` gives each line's time, from its frequencies along the slow and the fast axis.
    """
    spectrum, waves = fft.fftn(scan.voxels), np.ix_(*map(fft.fftfreq, scan.shape))
    times = order(rng, waves[axis], waves[axis - 1])
    starts = np.sort(rng.uniform(0.1, 0.9, rng.integers(1, 4) if lasting else rng.integers(2, 6)))
    if lasting:
        spans = zip([0, *starts], [*starts, 2], strict=True)
    else:
        spans = [(start, start + rng.uniform(0.015, 0.06)) for start in starts]
    splines, centre = ndimage.spline_filter(scan.voxels, output="f4"), np.divide(scan.shape, 2)
    for start, stop in spans:
        chosen = (times >= start) & (times < stop)
        if not chosen.flat[0]:
            turn = Rotation.from_rotvec(0.6 * size * rng.normal(size=3), degrees=True).as_matrix()
            turn = turn * scan.spacing / scan.spacing[:, None]
            offset = centre - turn @ centre + 0.5 * size * rng.normal(size=3) / scan.spacing
            other = fft.fftn(ndimage.affine_transform(splines, turn, offset, prefilter=False))
            np.copyto(spectrum, other, where=chosen)
    return np.abs(fft.ifftn(spectrum))


def shifted(rng, scan, size, axis, *, course):
    """Each readout from the head in its own place. ``course`` gives the places at times counted in shots."""
    order = np.roll(range(3), -axis)
    voxels = scan.voxels.transpose(order)
    slow, fast, _ = voxels.shape
    places = 0.4 * size * course(rng, np.arange(slow * fast).reshape(slow, fast) / fast)
    places -= places[slow // 2 - 8 : slow // 2 + 8].mean(axis=(0, 1))
    places = fft.ifftshift(places, axes=(0, 1)).astype("f4")
    waves = np.ix_(*(each.astype("f4") for each in map(fft.fftfreq, voxels.shape, scan.spacing[order])))
    cycles = sum(wave * places[:, :, index, None] for index, wave in enumerate(waves))
    spectrum = fft.fftn(voxels) * np.exp(np.complex64(-2j * np.pi) * cycles)
    return np.abs(fft.ifftn(spectrum)).transpose(np.argsort(order))


def walk(rng, times):
    return rng.normal(size=(len(times), 3)).cumsum(axis=0)[times.astype(int)] / 6


def jitter(rng, times):
    return rng.normal(size=(len(times), 3))[times.astype(int)] / 2


def breathing(rng, times):
    return 0.6 * np.sin(2 * np.pi * times / rng.uniform(1.5, 20))[..., None] * rng.normal(size=3)


MOTIONS = {
    "jerks": partial(posed, lasting=False),
    "poses": partial(posed, lasting=True),
    "centric": partial(posed, lasting=True, order=centric),
    **{course.__name__: partial(shifted, course=course) for course in (walk, jitter, breathing)},
}
# Orders in which a shot is no plane of k-space.
UNPLANAR = {
    f"{order.__name__} {name}": partial(posed, lasting=name == "poses", order=order)
    for order in (radial, elliptic, scattered)
    for name in ("jerks", "poses")
}
