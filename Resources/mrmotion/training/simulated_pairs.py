"""Fresh pairs of moved and still slabs, made from still heads."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage
from scipy.signal.windows import tukey

from mrmotion.mamoc.alignment import rigid_part
from mrmotion.simulation.acquisition import acquire, unit_phasor
from mrmotion.simulation.fields import smooth_field, thermal_noise, unfolded_noise, with_phase
from mrmotion.simulation.protocol import random_protocol
from mrmotion.simulation.simulate import AXES
from mrmotion.simulation.trajectory import random_trajectory
from mrmotion.training.anatomy import Anatomy, Slab
from mrmotion.training.pair import Pair
from mrmotion.training.unrest import ghosts, through_coils

# Each pattern's share of the examples, and the least and greatest size of its motion.
MOTIONS = {
    "nods": (0.46, 0.7, 7.0),
    "steps": (0.18, 0.6, 12.0),
    "drift": (0.1, 1.0, 10.0),
    "tremor": (0.06, 1.0, 8.0),
    "mixed": (0.2, 1.0, 10.0),
}
AXIS_SHARES = (0.2, 0.62, 0.18)
STILL_SHARE = 0.03
UNREST_SHARE = 0.45
THICKNESS, BREADTH, MARGIN = 60, 108, 6
# Artifacts over this fraction of white matter are mostly past repair. A share is kept, so that the network
# learns to hold back. The rest are weakened rather than waste the steps.
HOPELESS, HOPELESS_KEPT = 0.1, 0.7
# A second scan does not repeat all of a resampled scan's finest detail. Each voxel of such a target is drawn
# this far towards each neighbour, once the error reaches the given fraction of white matter.
SOFTENING, SOFTENED_FROM = 0.03, 0.025


def simulated_pair(
    rng: np.random.Generator,
    heads: Sequence[Anatomy],
    *,
    motion: bool = True,
    grain: float = 0,
    voxel_size: float = 0,
    diverse: bool = False,
) -> Pair:
    """A slab that spans the phase-encode axis, imaged once moving and once still.

    With probability ``grain`` the head keeps its own noise, in the target too, and gets less added.
    Without a ``voxel_size``, one is drawn. ``diverse`` is for `random_lesions`.
    """
    grainy = grain > 0 and rng.random() < grain
    axes = AXES[int(rng.choice(3, p=AXIS_SHARES))]
    spacing = voxel_size or (rng.uniform(1.2, 2.1) if rng.random() < 0.15 else rng.uniform(0.9, 1.08))
    shape = np.zeros(3, int)
    length = min(256, 16 * round(rng.uniform(215, 256) / spacing / 16))
    shape[list(axes)] = length, *rng.permutation([THICKNESS, BREADTH])
    slab = heads[int(rng.integers(len(heads)))].slab(
        rng, shape, np.full(3, spacing), whole_axis=axes[0], grainy=grainy, diverse=diverse
    )

    # A slab's cut faces are not anatomy, and must not ring.
    fades = [tukey(n + 2, 2 * MARGIN / n)[1:-1].astype(np.float32) for n in slab.image.shape]
    still = with_phase(rng, slab.image * np.einsum("i,j,k->ijk", *fades), slab.spacing)
    if not grainy:
        # Fat precesses apart from water, so the scalp's ghosts reach the brain at another phase.
        still *= unit_phasor(np.float32(rng.normal() * 1.2) * slab.fat)
    moved = _move(rng, still, slab, axes) if motion and rng.random() > STILL_SHARE else still

    inner = (slice(None), slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    moved, still, brain, lesions = (
        np.ascontiguousarray(each.transpose(axes)[inner]) for each in (moved, still, slab.brain, slab.lesions)
    )
    if brain.mean() < 0.1:
        return simulated_pair(rng, heads, motion=motion, grain=grain, voxel_size=voxel_size, diverse=diverse)
    strength = rng.uniform(0.01, 0.6) if grainy else 1
    noisy = _with_noise(rng, moved, still, brain, slab.spacing, strength=strength)
    moved, still = _as_saved(rng, *noisy, brain, lesions)
    # Past repair, a lesion's contrast could only be raised by deepening every blotch.
    hopeless = np.std((moved - still)[brain]) > HOPELESS
    return Pair(moved, still, brain, None if hopeless else lesions * brain)


def _move(rng: np.random.Generator, image: np.ndarray, slab: Slab, axes: tuple[int, int, int]) -> np.ndarray:
    pattern = str(rng.choice(list(MOTIONS), p=[share for share, _, _ in MOTIONS.values()]))
    size = np.exp(rng.uniform(*np.log(MOTIONS[pattern][1:])))
    trajectory = random_trajectory(rng, pattern=pattern, size=size, brain_centre=slab.brain_centre)
    protocol = random_protocol(rng, axes=axes, parallel=rng.random() < 0.55)
    moved = acquire(image, slab.spacing, trajectory, protocol)
    if protocol.acceleration > 1:
        # A real GRAPPA kernel is not ideal, and folds more of the artifact across the field of view.
        leak = np.complex64(rng.uniform(0, 0.9) * np.exp(2j * np.pi * rng.random()))
        moved += leak * np.roll(moved - image, image.shape[axes[0]] // 2, axis=axes[0])
    if rng.random() < UNREST_SHARE:
        moved = image + through_coils(rng, moved - image, slab.spacing)
        moved += ghosts(rng, image, slab, axes[0], trajectory.poses[:, 0])
    damage = np.std(np.abs(moved[slab.brain]) - np.abs(image[slab.brain]))
    if damage > HOPELESS and rng.random() > HOPELESS_KEPT:
        moved = image + (moved - image) * np.float32(HOPELESS * rng.uniform(0.25, 0.75) / damage)
    return moved


def _with_noise(
    rng: np.random.Generator,
    moved: np.ndarray,
    still: np.ndarray,
    brain: np.ndarray,
    spacing: np.ndarray,
    *,
    strength: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Magnitude images, with noise added after the motion.

    The target keeps the noise unless the artifact outweighs it. Removing grain always costs a little true
    texture, and that must stay small beside what is gained.
    """
    clean, target = np.abs(moved), np.abs(still)
    # The target is nudged to where the moved image lies: that shift is no artifact, and cannot be learned.
    target += rigid_part(clean - target, target, brain)
    level = np.float32(strength * rng.triangular(0.004, 0.02, 0.055))
    noise = thermal_noise(rng, moved.shape, spacing)
    if rng.random() < UNREST_SHARE:
        uneven = np.exp(rng.uniform(0, 0.35) * smooth_field(rng, moved.shape, 2 * spacing))
        noise = unfolded_noise(rng, noise) * uneven
    noisy = np.abs(moved + level * noise)
    removed = np.clip(0.9 * np.std((clean - target)[brain]) / level, 0, 0.95)
    return noisy, target + (1 - removed) * (noisy - clean)


def _as_saved(
    rng: np.random.Generator, moved: np.ndarray, still: np.ndarray, brain: np.ndarray, lesions: np.ndarray
) -> np.ndarray:
    """What files have been through: zero filling, linear resampling, stripping and rounding to 8 bits."""
    both = np.stack([moved, still])
    if rng.random() < 0.12:
        kept = rng.uniform(0.72, 0.97, 3).clip(min=rng.random(3) < 0.2)
        spectrum = fft.dctn(both, axes=(1, 2, 3))[(..., *map(slice, (kept * moved.shape).astype(int)))]
        both = fft.idctn(spectrum, s=moved.shape, axes=(1, 2, 3))
    if rng.random() < 0.5:
        for axis in (1, 2, 3):
            blur = rng.uniform(0.03, 0.21)
            both = ndimage.correlate1d(both, [blur, 1 - 2 * blur, blur], axis)
        softening = SOFTENING * min(np.std((both[0] - both[1])[brain]) / SOFTENED_FROM, 1)
        both[1] += softening * ndimage.laplace(both[1] - lesions)
    if rng.random() < 0.3:
        both *= ndimage.maximum_filter(brain, rng.choice([1, 3, 5]))
    if rng.random() < 0.3:
        both = np.round(np.minimum(110 * both, 255)) / 110
    return both * np.float32(rng.uniform(0.9, 1.15) / np.percentile(moved[brain][::7], 80))
