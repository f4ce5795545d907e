"""Fit the published rule, and our own verdict, to scans whose state is known."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier
from sklearn.utils.class_weight import compute_sample_weight

from mrmotion.dhogm.network import Network
from mrmotion.dhogm.published import LAYER_SIZES, PublishedRule


def youden_threshold(scores: np.ndarray, poor: np.ndarray) -> float:
    """The cut with the most sensitivity plus specificity, midway between the scores beside it.

    >>> youden_threshold(np.array([0.0, 1.0, 3.0, 4.0]), np.array([False, False, True, True]))
    2.0
    """
    false_alarms, hits, cuts = roc_curve(poor, scores, drop_intermediate=False)
    best = 1 + int(np.argmax((hits - false_alarms)[1:]))
    return float(cuts[best : best + 2].mean())


def fit_published(
    slices: np.ndarray, scores: np.ndarray, poor: np.ndarray, *, seed: int = 0
) -> PublishedRule:
    """``slices`` is (scan, slice, orientation); every triple of slices takes its scan's label."""
    triples, labels = slices.reshape(-1, LAYER_SIZES[0]), np.repeat(poor, slices.shape[1])
    mean, scale = triples.mean(axis=0), triples.std(axis=0) + 1e-6
    classifier = MLPClassifier(
        LAYER_SIZES[1:-1],
        learning_rate_init=0.01,
        max_iter=60,
        batch_size=min(512, len(labels)),
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit((triples - mean) / scale, labels, compute_sample_weight("balanced", labels))
    network = Network(tuple(classifier.coefs_), tuple(classifier.intercepts_)).standardising(mean, scale)
    return PublishedRule(network, youden_threshold(scores, poor))
