"""Fit the published rule, and our own verdict, to scans whose state is known."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier
from sklearn.utils.class_weight import compute_sample_weight
from tqdm import tqdm

from mrmotion.dhogm.evidence import NAMES, gather_evidence
from mrmotion.dhogm.features import Features, published_features
from mrmotion.dhogm.model import Model
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.published import LAYER_SIZES, PublishedRule
from mrmotion.dhogm.verdict import UNKNOWN, Fit, Judge
from mrmotion.errors import MRMotionError
from mrmotion.simulation.spokes import SPOKES
from mrmotion.training.dhogm_cases import Case, Truth

# How firmly a site's fit is held to the model that it starts from: the precision of a Gaussian prior.
LOYALTY = 2.0
# Ratings of 2 and of 3, each, that it takes to move the line between mild and severe.
ENOUGH_TO_GRADE = 5
# The filters learn from at most so many heads, which are all held in memory.
MOST_HEADS = 64
# For each of the filters' steps, the plane reader gets so many simulated brains, and so many steps.
BRAINS_A_STEP, READER_STEPS_A_STEP = 0.425, 0.475
# A few hundred cases bear out only these numbers. The others' weights are held so many times nearer to 0.
TELL_MOTION = ("odds", "plane_odds", "band_height", "band_spread", "voxel_side")
TELL_DAMAGE = ("error", "plane_error", "voxel_side")
TELL_SPOKE_MOTION = ("wedges", "odds", "odds_across", "voxel_side")
TELL_SPOKE_DAMAGE = ("wedges", "error", "error_across", "voxel_side")
RESTRAINT = 10
# Beforehand, motion is taken to be so many times likelier in planes than in spokes.
RARITY = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """A case, reduced to the numbers that the detectors see."""

    truth: Truth
    features: Features
    evidence: np.ndarray


def measure(case: Case, filters: Network, reader: Network) -> Sample:
    evidence = gather_evidence(case.head, filters, reader)
    return Sample(case.truth, published_features(case.head), evidence.values)


def fit_model(scans: Iterable[Case], cases: Iterable[Case], *, name: str, steps: int) -> Model:
    """Fit everything anew: the two networks on the good ``scans``, and the rest on simulated ``cases``."""
    from mrmotion.training.anatomy import Anatomy
    from mrmotion.training.dhogm_filter import fit_filters
    from mrmotion.training.dhogm_lessons import lessons
    from mrmotion.training.dhogm_reader import fit_reader
    from mrmotion.training.dhogm_volumes import spectra

    anatomies = list(islice((Anatomy(case.head) for case in scans if case.truth.score == 1), MOST_HEADS))
    if not anatomies:
        raise MRMotionError("No good scan could be read, and motion is simulated from those. Add some.")
    with tqdm(total=steps, desc="Filters", disable=None) as bar:
        filters = fit_filters(
            lessons(anatomies, np.random.default_rng(0)), steps, report=lambda _: bar.update()
        )
    count = round(BRAINS_A_STEP * steps)
    brains = tqdm(islice(spectra(anatomies, np.random.default_rng(0)), count), "Brains", count, disable=None)
    reader = fit_reader(brains, round(READER_STEPS_A_STEP * steps))
    del anatomies, brains
    samples = [measure(case, filters, reader) for case in cases]
    return fit_rules(filters, reader, samples, name=name, steps=steps)


def fit_rules(
    filters: Network, reader: Network, samples: Sequence[Sample], *, name: str, steps: int
) -> Model:
    """The published rule and our verdict, for ``samples`` that these two networks measured."""
    recipe = _describe(samples) | {"filter_steps": steps}
    truths, evidence = [s.truth for s in samples], np.array([s.evidence for s in samples])
    # The published score moves with the voxel size, so its rule is fitted to the finest scans.
    sides = evidence[:, NAMES.index("voxel_side")]
    finest = [sample for sample, side in zip(samples, sides, strict=True) if side < sides.min() + 0.3]
    both = {sample.truth.score > 1 for sample in _plain(finest)} == {False, True}
    return Model(
        name, fit_published(finest if both else samples), filters, reader, fit_judge(truths, evidence), recipe
    )


def adapt_model(base: Model, samples: Sequence[Sample], *, name: str) -> Model:
    """Refit the published rule to a site, and move our verdict as far as its ratings bear out."""
    recipe = _describe(samples) | {"adapted_from": base.name}
    samples = [sample for sample in samples if sample.truth.score]
    evidence, scores = np.array([s.evidence for s in samples]), np.array([s.truth.score for s in samples])
    judge = _adapt(base.judge, evidence, scores > 1)
    if min(np.sum(scores == 2), np.sum(scores == 3)) >= ENOUGH_TO_GRADE:
        psnr = np.array([judge.decide(values)[1] for values in evidence[scores > 1]])
        judge = replace(judge, severe_below=-youden_threshold(-psnr, scores[scores > 1] == 3))
    return Model(name, fit_published(samples), base.filters, base.reader, judge, recipe)


def youden_threshold(scores: np.ndarray, poor: np.ndarray) -> float:
    """The cut with the most sensitivity plus specificity, midway between the scores beside it.

    >>> youden_threshold(np.array([0.0, 1.0, 3.0, 4.0]), np.array([False, False, True, True]))
    2.0
    """
    false_alarms, hits, cuts = roc_curve(poor, scores, drop_intermediate=False)
    best = 1 + int(np.argmax((hits - false_alarms)[1:]))
    return float(cuts[best : best + 2].mean())


def fit_published(samples: Sequence[Sample]) -> PublishedRule:
    """Every triple of slices takes its scan's label."""
    samples = _plain(samples)
    poor = np.array([sample.truth.score > 1 for sample in samples])
    triples = np.concatenate([sample.features.slices for sample in samples])
    labels = np.repeat(poor, len(triples) // len(poor))
    mean, scale = triples.mean(axis=0), triples.std(axis=0) + 1e-6
    classifier = MLPClassifier(
        LAYER_SIZES[1:-1],
        learning_rate_init=0.01,
        max_iter=60,
        batch_size=min(512, len(labels)),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit((triples - mean) / scale, labels, compute_sample_weight("balanced", labels))
    network = Network(tuple(classifier.coefs_), tuple(classifier.intercepts_)).standardising(mean, scale)
    return PublishedRule(network, youden_threshold(np.array([s.features.score_3d for s in samples]), poor))


def _plain(samples: Sequence[Sample]) -> list[Sample]:
    """Without added noise or blur: the published rule is a measure of both, and no fit undoes that."""
    return [s for s in samples if s.truth.score and not (s.truth.noise or s.truth.blur)]


def fit_judge(truths: Sequence[Truth], evidence: np.ndarray) -> Judge:
    """For each kind of motion, a logistic fit against the still cases, and a linear one for its PSNR."""
    scores = np.array([truth.score for truth in truths])
    psnr = np.array([truth.psnr or np.inf for truth in truths])
    spoked = np.array([truth.order in SPOKES for truth in truths])
    # Most scans have voxels near 1 mm, so coarser cases count for less.
    weights = np.exp(-1.5 * evidence[:, NAMES.index("voxel_side")])

    def fit(method: Any, leading: Sequence[str], chosen: np.ndarray, wanted: np.ndarray) -> Network:
        mean = evidence.mean(axis=0)
        scale = (evidence.std(axis=0) + 1e-3) * np.where(np.isin(NAMES, leading), 1, RESTRAINT)
        method.fit((evidence[chosen] - mean) / scale, wanted[chosen], weights[chosen] / weights.mean())
        layer = Network((np.reshape(method.coef_, (-1, 1)),), (np.reshape(method.intercept_, 1),))
        return layer.standardising(mean, scale)

    def kind(moved: np.ndarray, tell_motion: Sequence[str], tell_damage: Sequence[str]) -> Fit:
        if not moved.any():
            return UNKNOWN
        return Fit(
            fit(LogisticRegression(class_weight="balanced"), tell_motion, moved | (scores == 1), moved),
            fit(Ridge(3), tell_damage, moved & np.isfinite(psnr), psnr),
        )

    planes = kind((scores > 1) & ~spoked, TELL_MOTION, TELL_DAMAGE)
    spokes = kind((scores > 1) & spoked, TELL_SPOKE_MOTION, TELL_SPOKE_DAMAGE)
    return Judge(planes, _shifted(spokes, 0, -np.log(RARITY)))


def _adapt(judge: Judge, evidence: np.ndarray, poor: np.ndarray) -> Judge:
    """The likeliest judge whose weights lie near these. Both kinds of motion get the same change."""
    mean, scale = evidence.mean(axis=0), np.maximum(evidence.std(axis=0), 0.3)
    design = np.c_[(evidence - mean) / scale, np.ones(len(poor))]
    before, weights = logsumexp(judge.odds(evidence), axis=0), compute_sample_weight("balanced", poor)
    # Sites differ most in where they draw the line, so the intercept is the freest.
    precision = LOYALTY * np.append(np.ones(len(mean)), 0.1)

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds = before + design @ change
        value = weights @ (np.logaddexp(0, odds) - poor * odds) + precision @ change**2 / 2
        return value, design.T @ (weights * (expit(odds) - poor)) + precision * change

    change = minimize(loss, np.zeros(len(precision)), jac=True).x
    extra = Network((change[:-1, None],), (change[-1:],)).standardising(mean, scale)
    planes, spokes = (_shifted(fit, *extra.weights, *extra.biases) for fit in (judge.planes, judge.spokes))
    return replace(judge, planes=planes, spokes=spokes)


def _shifted(fit: Fit, weight: np.ndarray | float, bias: np.ndarray | float) -> Fit:
    return replace(fit, motion=Network((fit.motion.weights[0] + weight,), (fit.motion.biases[0] + bias,)))


def _describe(samples: Sequence[Sample]) -> dict[str, Any]:
    """Counts only: a model file gets passed round, and names of scans can identify patients."""
    truths = [sample.truth for sample in samples if sample.truth.score]
    good = sum(truth.score == 1 for truth in truths)
    if not 0 < good < len(truths):
        raise MRMotionError(
            f"Fitting takes both good and poor scans, and there are {good} good of {len(truths)}. "
            "Rate more scans, or add motion to the good ones with --simulate."
        )
    return {
        "good": good,
        "poor": len(truths) - good,
        "simulated": sum(truth.kind != "rated" for truth in truths),
        "people": len({truth.person for truth in truths}),
    }
