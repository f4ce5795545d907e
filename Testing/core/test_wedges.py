"""Motion in scans that fill k-space in spokes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrmotion import Scan, samples
from mrmotion.dhogm.check import check_head
from mrmotion.dhogm.evidence import NAMES
from mrmotion.measures.ripple import find_ripple
from mrmotion.measures.wedges import wedge_scores
from mrmotion.scans.head import Head, examine
from mrmotion.simulation import simulate
from mrmotion.training.dhogm import fit_judge
from mrmotion.training.dhogm_cases import Truth
from mrmotion.training.dhogm_motion import trim


@pytest.fixture(scope="module")
def still():
    return trim(examine(samples.STILL), 20)


@pytest.fixture(scope="module")
def small(small_head):
    return examine(small_head)


@pytest.fixture(scope="module")
def spoked(small):
    return replace(small, scan=simulate(small.scan, order="half-spokes", severity="severe", seed=1))


@pytest.mark.parametrize(("order", "axis", "slices"), [("spokes", 1, "axial"), ("golden", 0, "coronal")])
def test_nods_in_spokes_are_found_and_named(still, order, axis, slices):
    result = check_head(replace(still, scan=simulate(still.scan, order=order, axis=axis, seed=2)))
    assert result.p_motion > 0.9
    assert f"within {slices} slices" in result.reasons[0]


def test_only_the_readout_of_a_moved_scan_stands_out(small, spoked):
    before, after = (wedge_scores(find_ripple(head)) for head in (small, spoked))
    assert before.max() < 0.7
    assert after[2] > 1.4 * after[:2].max()


@settings(max_examples=8)
@given(st.permutations(range(3)), st.sets(st.integers(0, 2)), st.sampled_from([1e-3, 1.0, 500.0]))
def test_the_scores_follow_the_axes_and_ignore_the_scale(spoked, order, flips, scale):
    voxels, mask = (np.flip(each, [*flips]).transpose(order) for each in (spoked.scan.voxels, spoked.mask))
    scan = Scan(np.ascontiguousarray(scale * voxels), np.diag([2, 2, 2, 1]))
    other = Head(scan, np.ascontiguousarray(mask), scale * spoked.white_matter, scan)
    expected = wedge_scores(find_ripple(spoked))[order]
    np.testing.assert_allclose(wedge_scores(find_ripple(other)), expected, rtol=0.05)


def test_each_kind_of_motion_is_fitted_to_its_own_cases():
    marks = {"": "noise", "planes": "plane_odds", "golden": "wedges"}
    signs = {order: 8 * np.equal(NAMES, name) for order, name in marks.items()}
    truths = [Truth("", "", "", 2 if order else 1, psnr=30, order=order) for order in signs] * 30
    evidence = np.array([signs[truth.order] for truth in truths])
    judge = fit_judge(truths, evidence + np.random.default_rng(0).normal(size=evidence.shape))
    assert [judge.decide(each)[2] for each in signs.values()] == ["none", "mild", "mild"]
    assert [judge.sees_spokes(signs[order]) for order in ("planes", "golden")] == [False, True]
