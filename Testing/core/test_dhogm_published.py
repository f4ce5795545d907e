"""The fast DHoGM against a plain reading of the paper, and its fusion against the paper's Table 3."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from mrmotion import Scan, samples
from mrmotion.dhogm.features import published_features
from mrmotion.dhogm.model import load_model
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.published import PublishedRule, fuse
from mrmotion.scans.head import Head, examine


def on_the_grid(head):
    """The stripped brain, centred in 192x256x256 zeros."""
    (box,) = ndimage.find_objects(head.mask.astype(int))
    brain = (head.scan.voxels.astype(float) * head.mask)[box]
    grid = np.zeros((192, 256, 256))
    for axis, size in enumerate(grid.shape):
        spare = size - brain.shape[axis]
        if spare < 0:
            brain = brain.take(np.arange(size) - spare // 2, axis)
    grid[
        tuple(slice((g - n) // 2, (g - n) // 2 + n) for g, n in zip(grid.shape, brain.shape, strict=True))
    ] = brain
    return grid


def gradient_magnitude(image, values):
    low, high = np.percentile(values, [1, 99])
    scaled = np.clip((image - low) / (high - low or 1), 0, 1)
    return np.sqrt(sum(slope**2 for slope in np.gradient(scaled)))


def histogram(values):
    """60 bins from the minimum to the maximum; a value on an edge belongs to the bin above it."""
    edges = np.linspace(values.min(), values.max(), 61)
    edges[1:-1] -= 1e-12
    return np.histogram(values, np.maximum(edges, values.min()))[0]


def literal_slice(pixels):
    magnitude = gradient_magnitude(pixels, pixels)
    h = histogram(magnitude)
    return sum(h[n] - h[n - 1] for n in range(2, 6)) / h[1] if h[1] else 0


def literal_cuboid(cuboid):
    if not cuboid.any():
        return np.nan
    magnitude = gradient_magnitude(cuboid, cuboid[cuboid > 0])
    h = histogram(magnitude[magnitude > 0])
    return sum(h[n] - h[n - 1] for n in range(1, 6)) / h[0]


def textured(mask):
    waves = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=mask.shape), 2)
    scan = Scan((2 + np.tanh(waves / waves.std())).astype(np.float32), np.eye(4))
    return Head(scan, mask, 3.0, scan)


def two_corners():
    """Wider than the grid, and with most cuboids empty."""
    mask = np.zeros((200, 120, 40), bool)
    mask[:50, :30], mask[160:, 95:] = True, True
    return textured(mask)


@pytest.mark.parametrize("make", [lambda: examine(samples.MOVED), two_corners], ids=["head", "corners"])
def test_fast_features_are_the_literal_ones(make):
    head = make()
    grid, fast = on_the_grid(head), published_features(head)
    slices = [
        [literal_slice(np.moveaxis(grid, a, 0)[grid.shape[a] // 2 + n]) for a in range(3)]
        for n in range(-30, 30)
    ]
    starts = product((0, 76, 96), (0, 102, 128), (0, 102, 128))
    cuboids = [literal_cuboid(grid[i : i + 96, j : j + 128, k : k + 128]) for i, j, k in starts]
    # Single precision can move a voxel or two across the edge of a bin.
    np.testing.assert_allclose(fast.slices, slices, atol=5e-3)
    np.testing.assert_allclose(fast.cuboids.scores.ravel(), cuboids, atol=2e-3)
    assert fast.score_3d == pytest.approx(np.nanmean(cuboids), abs=1e-3)
    assert fast.histogram.sum() == pytest.approx(1)


def test_an_empty_cuboid_is_null():
    cuboids = load_model().published.decide(published_features(two_corners())).cuboids
    assert len(cuboids) == 27
    assert cuboids[0] is not None
    assert cuboids[6] is None


@pytest.mark.parametrize(
    ("poor_2d", "p_2d", "poor_3d", "p_3d", "verdict", "confidence"),
    [
        (False, 0.1484, False, 0.4613, "good", 0.6951),
        (False, 0.4988, True, 0.3511, "poor", 0.4249),
        (True, 0.3104, False, 0.1145, "poor", 0.2124),
        (True, 0.6235, True, 0.8124, "poor", 0.7179),
    ],
)
def test_fusion_gives_table_3(poor_2d, p_2d, poor_3d, p_3d, verdict, confidence):
    assert fuse(poor_2d, poor_3d, p_2d, p_3d) == (verdict, pytest.approx(confidence, abs=1e-4))


def test_slices_vote_by_majority_and_the_threshold_itself_is_poor():
    features = published_features(textured(np.ones((70, 70, 70), bool)))
    first = np.sort(features.slices[:, 0])

    def decide(poor_votes, threshold):
        cut = first[59 - poor_votes : 61 - poor_votes].mean()
        return PublishedRule(Network((np.eye(3, 1),), (np.array([-cut]),)), threshold).decide(features)

    assert decide(25, features.score_3d + 0.01).verdict == "good"
    assert decide(35, features.score_3d + 0.01).verdict_2d == "poor"
    at_threshold = decide(25, features.score_3d)
    assert (at_threshold.verdict_3d, at_threshold.verdict, at_threshold.p_poor_3d) == ("poor", "poor", 0.5)


def test_the_shipped_slice_network_has_209_parameters():
    network = load_model().published.network
    assert sum(array.size for array in network.weights + network.biases) == 209
