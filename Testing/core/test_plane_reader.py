"""The sums over each plane of k-space, and the network that reads them."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mrmotion.dhogm.model import load_model
from mrmotion.dhogm.plane_reader import reader_inputs, run_reader
from mrmotion.measures.planes import ANGLES, RINGS, sum_planes
from mrmotion.measures.ripple import find_ripple
from mrmotion.scans import Scan
from mrmotion.scans.head import Head, examine
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.dhogm_reader import fit_reader, mirror
from mrmotion.training.dhogm_volumes import spectra


def planes_of(head):
    return sum_planes(find_ripple(head), list(np.eye(3)))


def rearranged(head, change):
    scan = Scan(np.ascontiguousarray(change(head.scan.voxels)), np.diag([2, 2, 2, 1]))
    return Head(scan, np.ascontiguousarray(change(head.mask)), head.white_matter, scan)


@pytest.fixture(scope="module")
def moved(small_moved_head):
    return examine(small_moved_head)


@given(st.integers(0, 2), st.integers(2, 15), st.sampled_from([(1, 0, 0), (1, 1, 1), (0, -1, 6)]))
def test_a_wave_lands_in_its_own_plane_and_sector(axis, plane, heading):
    *across, angle = heading
    cycles = np.insert(5 * np.array(across), axis, plane)
    wave = 1 + 0.002 * np.cos(2 * np.pi * np.tensordot(cycles, np.indices((48, 48, 48)), 1) / 48)
    scan = Scan(wave.astype("f4"), np.eye(4))
    power = planes_of(Head(scan, wave > 0, 1.0, scan)).sums[axis, ..., 0]
    assert np.unravel_index(power.argmax(), power.shape) == (
        plane,
        angle % ANGLES,
        np.searchsorted(RINGS, 0.11),
    )


@settings(max_examples=6)
@given(st.permutations(range(3)))
def test_the_reader_finds_the_axis_wherever_it_lies(moved, order):
    planes = planes_of(rearranged(moved, lambda array: array.transpose(order)))
    odds = run_reader(load_model().reader, reader_inputs(planes))[0][:, 0]
    assert odds.argmax() == order.index(1)
    assert odds.max() > 2


def test_training_mirrors_the_inputs_as_mirroring_the_head_would(moved):
    before, after = (
        torch.from_numpy(reader_inputs(planes_of(head)))[0]
        for head in (moved, rearranged(moved, lambda array: array[:, :, ::-1]))
    )
    torch.testing.assert_close(mirror(before, across=True, along=False), after, atol=0.02, rtol=0)
    after = torch.from_numpy(reader_inputs(planes_of(rearranged(moved, np.flip))))[0]
    torch.testing.assert_close(mirror(before, across=False, along=True), after, atol=0.02, rtol=0)


def test_a_reader_learns_from_simulated_brains(small_head, moved):
    torch.set_num_threads(1)
    still = examine(small_head)
    brains = list(islice(spectra([Anatomy(still)], np.random.default_rng(0)), 120))
    assert 0.2 < np.mean([not brain.errors.any() for brain in brains]) < 0.5
    reader = fit_reader(brains, 120)
    low, high = (
        run_reader(reader, reader_inputs(planes_of(head)))[0][1, 0]
        for head in (still, replace(still, scan=moved.scan))
    )
    assert high > low + 1
