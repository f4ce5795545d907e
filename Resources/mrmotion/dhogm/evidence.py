"""The few numbers that the verdict rests on.

Motion marks one axis and spares the other two, while noise, blur and anatomy treat all three much alike.
So each sign is taken along the phase-encode axis and across it, and the scan is its own control. Only a scan
that fills k-space in spokes is marked along two axes, and its wedges are a sign of their own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mrmotion.dhogm.error_filter import Readings, read_strips
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.plane_reader import reader_inputs, run_reader
from mrmotion.measures.bands import plane_frequencies
from mrmotion.measures.encoding import Encoding, Line, encoding_along, find_lines
from mrmotion.measures.noise import noise_level
from mrmotion.measures.planes import sum_planes
from mrmotion.measures.ripple import Ripple, find_ripple
from mrmotion.measures.wedges import wedge_scores
from mrmotion.scans.head import Head

SIGNS = ("odds", "error", "echo", "band_height", "band_spread", "plane_odds", "plane_error")
NAMES = (*SIGNS, *(f"{sign}_across" for sign in SIGNS), "robust_dhogm", "noise", "voxel_side", "wedges")
SAMPLES = 60_000
# These signs are added to choose the axis.
TELL_AXIS = np.isin(SIGNS, ["odds", "echo", "plane_odds"])
# Bands fade from about so many cycles a voxel. Finer ones do little harm, and resampling leaves its own.
FINEST_BAND = 0.33


@dataclass(frozen=True, eq=False)
class Evidence:
    """``values`` are the numbers named in `NAMES`; the rest is what was found on the way to them.

    ``readout`` is the axis that the likeliest wedges of k-space turn about.
    """

    values: np.ndarray
    encoding: Encoding
    readout: int
    noise: float
    ripple: Ripple


def gather_evidence(head: Head, filters: Network, reader: Network) -> Evidence:
    ripple, noise = find_ripple(head), noise_level(head)
    lines = find_lines(ripple)
    readings = [read_strips(filters, ripple, axis) for axis in range(3)]
    planes, _ = run_reader(reader, reader_inputs(sum_planes(ripple, [line.likeliest for line in lines])))
    signs = np.array([_signs(*each) for each in zip(readings, lines, planes, ripple.spacing, strict=True)])
    axis = int(np.argmax(signs @ TELL_AXIS))
    general = [_robust_dhogm(_smooth_slopes(ripple)), np.log(noise + 0.003), np.log(ripple.spacing).mean()]
    wedges = np.log(wedge_scores(ripple) + 1e-6)
    values = np.concatenate([signs[axis], np.delete(signs, axis, 0).mean(axis=0), general, [wedges.max()]])
    return Evidence(values, encoding_along(lines[axis]), int(wedges.argmax()), noise, ripple)


def _signs(readings: Readings, line: Line, planes: np.ndarray, side: float) -> list[float]:
    """In the order of `SIGNS`. Each size is added to its own floor of chance before the logarithm."""
    weights = np.exp(-((plane_frequencies(line.departure) * max(side, 1) / FINEST_BAND) ** 4))
    # A real band is wider than one plane. Real motion mostly raises it, and simulated motion lowers it.
    height = np.abs(weights * ndimage.uniform_filter1d(line.departure, 2)).max()
    sizes = [line.echo + 0.05, height + 0.02, np.average(np.abs(line.departure), weights=weights) + 0.003]
    return [readings.mean_odds, readings.mean_level, *np.log(sizes), *planes]


def _smooth_slopes(ripple: Ripple) -> np.ndarray:
    """(axis, sample): the gradient over a few millimetres, where noise adds little, in white matter a mm."""
    inside = np.flatnonzero(ripple.inside)
    chosen = inside[:: max(inside.size // SAMPLES, 1)]
    smooth = ripple.image
    for axis in range(3):
        smooth = smooth + np.roll(smooth, 1, axis) + np.roll(smooth, -1, axis)
    _, rows, columns = smooth.shape
    rises = [smooth.take(chosen + step) - smooth.take(chosen - step) for step in (rows * columns, columns, 1)]
    return np.array(rises) / (54 * ripple.spacing[:, None])


def _robust_dhogm(slopes: np.ndarray) -> float:
    """DHoGM's ratio of slight gradients to flat ones, in bins that noise and the voxel size do not set."""
    size = np.linalg.norm(slopes, axis=0)
    flat, slight = np.histogram(size, np.array([0, 0.2, 0.5]) * (np.percentile(size, 75) + 1e-6))[0]
    return float(np.log((slight + 1) / (flat + 1)))
