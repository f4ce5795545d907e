"""A small learned reader of the whole brain's k-space, plane by plane.

The strips see a tenth of the brain, and see it closely. This sees all of it at once, and so finds the faint
damage of drift and tremor, and tells it from a scanner's own filters.
"""

from types import ModuleType
from typing import Any

import numpy as np

from mrmotion.dhogm.network import Network
from mrmotion.measures.planes import ANGLES, FINEST, PLANES, RINGS, Planes

# Each ring has four curves, their departures from the nearby planes, and a weight. Five channels follow.
CHANNELS = 9 * RINGS.size + 5
# How many values each layer takes from each channel.
WINDOWS = (3, 6, 6, 5, 4, 1)
# A sector of fewer terms than this is mostly chance.
FEW = 6

_NEARBY = np.exp(-((np.arange(PLANES)[:, None] - np.arange(PLANES)).clip(-20, 20) ** 2) / 24).astype("f4")


def reader_inputs(planes: Planes) -> np.ndarray:
    """(axis, plane, angle, channel). The last channel is 1 in the planes that were measured."""
    ripple, anatomy, in_phase, shifted, count = np.moveaxis(planes.sums, -1, 0)
    count = count * (np.arange(PLANES) > 0)[:, None, None]
    floor = np.float32(1e-6) * (count + 1)
    anatomy = anatomy + floor
    gain, turn = in_phase / anatomy, shifted / anatomy
    # Edges give the ripple that the anatomy explains. Waves and noise give the rest.
    rest = np.maximum(ripple - (gain**2 + turn**2) * anatomy, 0) + 100 * floor
    scale = np.maximum(gain, 0) + 1
    levels = [np.log(anatomy / (count + 1)) + 4, 3 * np.log(scale / 8), np.log(rest / (count + 1)) + 1]
    curves = np.stack([*levels, 3 * np.clip(turn / scale, -1, 1)])

    def nearby(values: np.ndarray) -> np.ndarray:
        return (_NEARBY @ values.reshape(*values.shape[:-2], -1)).reshape(values.shape)

    weight = count / (count + FEW)
    departures = (curves - nearby(curves * count) / (nearby(count) + 1e-6)) * np.sqrt(count)
    frequency = np.arange(PLANES)[:, None] / planes.lengths[:, None, None]
    general = np.broadcast_arrays(
        2 * frequency / FINEST - 1,
        3 * np.log(planes.spacing)[:, None, None] - 1,
        4 * np.sqrt(1 - np.minimum(planes.directions.diagonal(), 1) ** 2)[:, None, None],
        np.arange(ANGLES) % 2 - 0.5,
        1,
    )
    rings = [*(0.6 * curves * weight), *(0.8 * np.arcsinh(departures / 3)), np.log1p(count) / 4]
    inputs = np.concatenate([*rings, np.stack(general, axis=-1)], axis=-1, dtype=np.float32)
    return inputs * count.any(axis=(2, 3), keepdims=True)


def run_reader(reader: Network, inputs: Any, arrays: ModuleType = np) -> tuple[Any, Any]:
    """From (..., axis, plane, angle, channel) to (..., axis, odds and level), and each two planes' features.

    The odds are the logarithm of those that the head moved with that axis as the slow one, against none. The
    level is that of the error, as the filters give it. Training runs this too, with torch for ``arrays``.
    """

    def layer(number: int, *parts: Any) -> Any:
        return (arrays.concatenate(parts, -1) @ reader.weights[number] + reader.biases[number]).clip(min=0)

    def around(values: Any, axis: int, reach: int = 1) -> list[Any]:
        return [arrays.roll(values, shift, axis) for shift in range(-reach, reach + 1)]

    measured = inputs[..., ::2, 0, -1:]
    sectors = layer(0, *around(inputs, -3))
    sectors = layer(1, *around(sectors[..., ::2, :, :], -2), *around(sectors[..., 1::2, :, :], -2))
    planes = layer(2, *around(sectors.mean(-2), -2), *around(arrays.amax(sectors, -2), -2)) * measured
    planes = layer(3, *around(planes, -2, 2)) * measured
    own = arrays.concatenate([planes.sum(-2) / (measured.sum(-2) + 1), arrays.amax(planes, -2)], -1)
    # Motion marks one axis, and the other two are the scan's own control.
    hidden = layer(4, own, (own.sum(-2)[..., None, :] - own) / 2)
    return hidden @ reader.weights[-1] + reader.biases[-1], planes
