"""The fast DHoGM against a plain reading of the paper, and its fusion against the paper's Table 3."""

import numpy as np
import pytest
from scipy import ndimage

from literal_dhogm import literal_features
from mrmotion import Scan, samples
from mrmotion.dhogm.features import published_features
from mrmotion.dhogm.model import load_model
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.published import PublishedRule, fuse
from mrmotion.scans.head import Head, examine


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
    fast = published_features(head)
    slices, cuboids = literal_features(head.scan.voxels, head.mask)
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
