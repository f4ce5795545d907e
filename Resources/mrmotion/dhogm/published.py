"""The published DHoGM decision: a network on slices, a threshold on cuboids, and their fusion."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mrmotion.dhogm.features import Features
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.result import Published, Verdict

LAYER_SIZES = (3, 16, 8, 1)


@dataclass(frozen=True, eq=False)
class PublishedRule:
    """The 209-parameter network that votes on each triple of slices, and the Youden threshold."""

    network: Network
    threshold: float

    def decide(self, features: Features) -> Published:
        votes = expit(self.network(features.slices))
        poor_2d = bool(np.mean(votes >= 0.5) >= 0.5)
        poor_3d = features.score_3d >= self.threshold  # Equation 6.
        p_poor_2d, p_poor_3d = float(votes.mean()), float(expit(features.score_3d - self.threshold))
        verdict, confidence = fuse(poor_2d, poor_3d, p_poor_2d, p_poor_3d)
        return Published(
            score_3d=features.score_3d,
            cuboids=tuple(None if np.isnan(s) else float(s) for s in features.cuboids.scores.flat),
            verdict_2d="poor" if poor_2d else "good",
            verdict_3d="poor" if poor_3d else "good",
            verdict=verdict,
            confidence=confidence,
            threshold_3d=self.threshold,
            p_poor_2d=p_poor_2d,
            p_poor_3d=p_poor_3d,
            histogram=tuple(features.histogram.round(6).tolist()),
        )


def fuse(poor_2d: bool, poor_3d: bool, p_poor_2d: float, p_poor_3d: float) -> tuple[Verdict, float]:
    """Good only if both paths say so (equation 7), with their mean confidence in that class (equation 8).

    >>> fuse(False, True, 0.25, 0.5)
    ('poor', 0.375)
    """
    p_poor = (p_poor_2d + p_poor_3d) / 2
    return ("poor", p_poor) if poor_2d or poor_3d else ("good", 1 - p_poor)
