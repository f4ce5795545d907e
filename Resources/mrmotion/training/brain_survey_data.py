"""Endless varied examples for the brain survey's network, from a few T1w heads.

Each head is split into tissue shares by brightness. Giving the tissues new brightnesses makes other
sequences of the same anatomy; pose, size, lesions, bias, stripping and the field of view vary on top.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mrmotion.scans import Scan
from mrmotion.scans.geometry import apply_per_axis, coarsen, resample, smooth, to_ras
from mrmotion.scans.survey import DEPTH_UNIT_MM, SPACING_MM, network_inputs

SIDE = 48
STORED_MM = 3.0
_GRID = np.stack(
    np.meshgrid(*[(np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2) * SPACING_MM] * 3, indexing="ij"), -1
)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A head at 3 mm. ``shares`` holds fluid, grey and white matter, then air or bone, and dark, middling and
    bright tissue outside the brain. ``depth`` is millimetres below the brain's surface."""

    shares: np.ndarray
    depth: np.ndarray


def anatomy_of(head: Scan, labels: Scan, *, tight: bool) -> Anatomy:
    """Split a T1w head into tissues. ``tight`` labels leave out the sulci's fluid, and are closed over it."""
    head = to_ras(head)
    brain = resample(to_ras(labels), head.shape, head.affine, order=0).voxels > 0
    if head.spacing.max() < 1.5:
        brain, head = coarsen(head.with_voxels(brain), 1.5).voxels > 0.5, coarsen(head, 1.5)
    spacing = float(head.spacing.mean())
    if tight:
        grown = ndimage.binary_fill_holes(ndimage.distance_transform_edt(~np.pad(brain, 8)) * spacing <= 10)
        brain = (ndimage.distance_transform_edt(grown) * spacing > 9.5)[8:-8, 8:-8, 8:-8]
    inside, outside = ndimage.distance_transform_edt(brain), ndimage.distance_transform_edt(~brain)
    depth = np.where(brain, inside - 0.5, 0.5 - outside) * spacing

    level, wide = head.voxels / np.percentile(head.voxels[brain], 80), 20 / spacing
    for _ in range(3):  # flatten the bias field, so that white matter is 1 everywhere
        white = brain & (level > 0.87 * smooth(level * brain, wide) / (smooth(brain, wide) + 1e-6) / 0.82)
        level = level * (smooth(white, wide) + 1e-4) / (smooth(level * white, wide) + 1e-4)
    grey = float(np.median(level[brain & (depth < 8) & (level > 0.35) & (level < 0.85)]))

    def shares(knots: list[float], region: np.ndarray) -> list[np.ndarray]:
        return [np.interp(level, knots, row) * region for row in np.eye(len(knots))]

    parts = shares([0.4 * grey, grey, 0.97], brain) + shares([0.06, 0.25, 0.7, 1.6], ~brain)
    stored = [coarsen(head.with_voxels(part), STORED_MM * 0.999).voxels for part in [*parts, depth]]
    return Anatomy(np.stack(stored[:-1], axis=-1).astype(np.float16), stored[-1])


def draw_example(
    heads: list[Anatomy], rng: np.random.Generator, enhanced: float
) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs, and the depth that it should give. A share ``enhanced`` have bright dura."""
    if rng.random() < 0.07:
        image = _not_a_head(rng)
        depth = np.full_like(image, -DEPTH_UNIT_MM)
    else:
        image, depth = _posed(heads[rng.integers(len(heads))], _draw_contrast(rng), rng)
        image = _with_lesions(image, depth, rng)
        if enhanced and rng.random() < enhanced:
            dura = np.exp(-0.5 * ((depth + rng.uniform(0, 3.5)) / rng.uniform(1.5, 2.5)).clip(-6, 6) ** 2)
            image = image + rng.uniform(0.1, 0.7) * dura * (1 + rng.uniform(0, 0.7) * _field(rng, 14)).clip(0)
        if rng.random() < 0.25:  # stripped, tightly or loosely
            image = image * (0.5 + (depth + rng.uniform(-1.5, 3.5) + _field(rng, 6)) / SPACING_MM).clip(0, 1)
    image = _as_acquired(image, rng)
    for _ in range(rng.choice(3, p=[0.6, 0.3, 0.1])):  # a narrow field of view, or a removed face
        normal = np.eye(3)[rng.integers(3)] * rng.choice([-1, 1]) + rng.normal(0, rng.choice([0, 0.4]), 3)
        kept = rng.uniform(-10 if rng.random() < 0.3 else 55, 90) - _GRID @ (normal / np.linalg.norm(normal))
        share = (0.5 + kept / SPACING_MM).clip(0, 1)
        image, depth = image * share, np.minimum(depth, kept)
    return network_inputs(image.astype(np.float32)), (depth / DEPTH_UNIT_MM).clip(-1, 1).astype(np.float32)


def _draw_contrast(rng: np.random.Generator) -> np.ndarray:
    """A brightness for each of an `Anatomy`'s shares, with white matter at 1."""
    kind = rng.choice(["T1", "MP2RAGE", "infant", "T2", "FLAIR"], p=[0.56, 0.12, 0.12, 0.12, 0.08])
    outside = np.array([0.03, 0.25, 0.7, 1.6]) * rng.lognormal(0, 0.25, 4) * rng.lognormal(0, 0.2)
    fluid, grey = rng.uniform(0.05, 0.4), rng.uniform(0.45, 0.88)
    if kind == "MP2RAGE":  # air and bone are noise about the middle of the scale
        air = rng.uniform(0.5, 0.8)
        fluid, grey = rng.uniform(0.03, 0.2), rng.uniform(0.4, 0.7)
        outside = np.r_[air, rng.uniform(0.2, air), 0.7, 1.15]
    elif kind == "infant":  # white matter is as dark as grey, or darker, until it is myelinated
        fluid, grey = rng.uniform(0.2, 0.6), rng.uniform(0.88, 1.08)
    elif kind == "T2":  # down to proton density
        grey = rng.uniform(1.15, 1.9)
        fluid, outside = grey * rng.uniform(0.95, 2.6), outside * rng.uniform(0.5, 2, 4)
    elif kind == "FLAIR":
        fluid, grey = rng.uniform(0.05, 0.6), rng.uniform(1.12, 1.7)
        outside = outside * rng.uniform(0.5, 1.4, 4)
    if rng.random() < 0.15:  # suppressed fat
        outside[3] = outside[2] * rng.uniform(0.4, 1)
    return np.array([fluid, grey, 1, *outside], np.float32)


def _posed(head: Anatomy, brightness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The image and depth of a head of any age and pose."""
    shares = torch.from_numpy(head.shares).float()
    depth = torch.from_numpy(head.depth)
    image = shares @ torch.from_numpy(brightness)
    rim = (shares[..., 3] + shares[..., 4]) * (1 + depth / rng.uniform(2, 6)).clip(0, 1)
    image += rim * max(float(brightness[0] - brightness[4]), 0)  # bright fluid goes on past the mask

    turn = Rotation.from_rotvec(rng.normal(0, [18, 8, 8]), degrees=True)
    if rng.random() < 0.15:  # a header that names the wrong axes
        turn = turn * Rotation.create_group("O")[rng.integers(24)]
    size = rng.uniform(0.6, 0.9) if rng.random() < 0.28 else rng.uniform(0.9, 1.12)
    matrix = turn.as_matrix() / (size * rng.lognormal(0, 0.05, 3)) * [rng.choice([-1, 1]), 1, 1]
    shift = rng.normal(0, 12, 3) + np.array([0, 0, -rng.uniform(40, 130) if rng.random() < 0.1 else -8])
    centre = np.array(ndimage.center_of_mass(head.depth[::2, ::2, ::2] > 0)) * 2
    warp = 2.5 * np.stack([_field(rng, 5) for _ in range(3)], axis=-1)
    index = (_GRID @ matrix.T.astype(np.float32) + warp) / STORED_MM + (centre + shift / STORED_MM)
    grid = torch.from_numpy((2 * index / (np.array(depth.shape) - 1) - 1)[None, ..., ::-1].astype(np.float32))
    floor = 4 * DEPTH_UNIT_MM  # so that zeros beyond the head mean "far outside"
    volumes = torch.stack([image, depth * size + floor])[None]
    sampled = torch.nn.functional.grid_sample(volumes, grid, align_corners=True)[0].numpy()
    sampled[1] -= floor
    return sampled


def _with_lesions(image: np.ndarray, depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cavities, wide ventricles, oedema and enhancing tumours."""
    sites = _GRID[depth > 4]
    for _ in range(rng.choice(3, p=[0.6, 0.25, 0.15]) if len(sites) else 0):
        distance = np.linalg.norm(
            (_GRID - sites[rng.integers(len(sites))]) * rng.uniform(0.6, 1.3, 3).astype(np.float32), axis=-1
        )
        edge = np.minimum(rng.uniform(8, 38) + 5 * _field(rng, 10) - distance, depth)
        share = (0.5 + edge / SPACING_MM).clip(0, 1)
        value = rng.choice([rng.uniform(0.08, 0.4), rng.uniform(0.4, 2.2)])
        image = image + share * (value * (1 + 0.15 * _field(rng, 16)) - image)
    return image


def _as_acquired(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bias, sharpness, ghosts and noise."""
    radius = np.linalg.norm(_GRID, axis=-1) / 80
    bias = rng.uniform(0, 0.35) * _field(rng, 4) + rng.normal(0.05, 0.25) * radius.clip(0, 1.3) ** 2
    image = image * np.exp(bias)
    image = (image + rng.uniform(-1.6, 0.6) * (smooth(image, 0.6) - image)).clip(0)
    if rng.random() < 0.2:
        image = image + rng.uniform(0, 0.12) * np.roll(image, rng.integers(1, SIDE), rng.integers(3))
    noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 0.035)
    return np.abs(image + noise * (image > 0)) ** rng.uniform(0.85, 1.15)


def _not_a_head(rng: np.random.Generator) -> np.ndarray:
    """A phantom (a ball, cylinder or box with inserts) or a body part (a lumpy shape with organs in fat)."""
    points = np.abs(_GRID + rng.normal(0, 10, 3).astype(np.float32)) / rng.uniform(45, 105)
    points = points * rng.lognormal(0, rng.choice([0, 0.2]), 3)
    ball, box = np.linalg.norm(points, axis=-1), points.max(axis=-1)
    cylinder = np.linalg.norm(np.delete(points, rng.integers(3), -1), axis=-1)
    radius = [ball, ball, cylinder, np.maximum(cylinder, box), box][rng.integers(5)]
    image = np.ones_like(radius)
    if rng.random() < 0.5:
        for _ in range(rng.integers(12)):
            offset = _GRID - rng.normal(0, 30, 3).astype(np.float32)
            offset *= rng.choice([1, 1, 0.2], 3).astype(np.float32)
            image[np.linalg.norm(offset, axis=-1) < rng.uniform(4, 25)] = rng.choice([0, rng.uniform(0, 2)])
    else:
        radius = radius + 0.08 * _field(rng, 5)
        for _ in range(rng.integers(1, 5)):
            image[_field(rng, int(rng.integers(4, 24))) > rng.uniform(0, 1)] = rng.uniform(0, 2)
        image[radius > rng.uniform(0.8, 1.05)] = rng.uniform(0.5, 2.5)
    return smooth(image * (radius < 1), 0.5)


def _field(rng: np.random.Generator, knots: int) -> np.ndarray:
    """A smooth random field of about unit size."""
    weights = np.exp(-2 * (np.linspace(0, knots - 1, SIDE)[:, None] - np.arange(knots)).clip(-3, 3) ** 2)
    weights = (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
    return apply_per_axis(rng.standard_normal((knots,) * 3, np.float32), [weights] * 3)
