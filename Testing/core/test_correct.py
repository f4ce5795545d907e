import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import mrmotion
from dicom_series import write_series
from mrmotion import MRMotionError, Scan
from mrmotion.cli import main
from mrmotion.mamoc.model_file import load_model
from mrmotion.mamoc.strength import strength
from mrmotion.measures.dots import BRIGHT, Dots
from mrmotion.measures.fidelity import Reference, reference_for
from mrmotion.scans.dicom_export import export_dicom
from mrmotion.scans.geometry import resample, to_ras
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate


@pytest.fixture(scope="module")
def correction(small_moved_head):
    return mrmotion.correct(small_moved_head)


def test_the_repair_beats_the_input_and_any_blur(small_head, small_moved_head, correction):
    reference = Reference(small_head.voxels, correction.check.head.mask)
    moved = small_moved_head.voxels
    assert reference.psnr(correction.corrected.voxels) > max(
        reference.psnr(moved), reference.best_blur(moved)
    )
    np.testing.assert_allclose(moved + correction.difference.voxels, correction.corrected.voxels, atol=1e-3)
    assert not correction.corrected.voxels[moved == 0].any()
    assert correction.description.startswith("DERIVED")


@pytest.mark.parametrize("name", ["c.nii.gz", "c.nrrd", "c.mgz", "series"])
def test_a_saved_correction_is_never_advised_to_be_read_as_is(
    small_moved_head, correction, tmp_path, capsys, name
):
    path, mark = tmp_path / name, correction.description
    if name == "series":
        source = write_series(small_moved_head, tmp_path / "source")
        export_dicom(correction.corrected, source, path, description=mark)
    else:
        mrmotion.save_scan(correction.corrected, path, description=mark)
    assert "no proof of repair" in mrmotion.check(mrmotion.load_scan(path)).advice
    assert "no proof of repair" not in mrmotion.check(small_moved_head).advice
    mrmotion.save_scan(small_moved_head, original := tmp_path / "original.nii")
    assert main(["check", str(path), str(original), "--jobs", "1"]) == 0
    assert capsys.readouterr().out.count("no proof of repair") == 1


def test_a_correction_that_is_left_unchanged_keeps_its_mark(small_head, correction):
    again = mrmotion.correct(replace(small_head, description=correction.description))
    assert (again.status, again.description) == ("already_fine", correction.description)
    assert "left unchanged" in mrmotion.correct(small_head).description


def test_axis_order_and_scale_change_nothing(small_moved_head, correction):
    affine = small_moved_head.affine[:, [2, 0, 1, 3]]
    voxels = 40 * small_moved_head.voxels.transpose(2, 0, 1)
    turned = Scan(voxels.copy(), affine)
    other = mrmotion.correct(turned).corrected
    assert np.array_equal(turned.voxels, voxels) and np.array_equal(other.affine, affine)
    np.testing.assert_allclose(to_ras(other).voxels / 40, correction.corrected.voxels, atol=0.1)


@pytest.mark.parametrize(("by_network", "by_rejoining"), [(0.05, 0), (0, 0.05)])
def test_a_shift_of_the_brain_can_be_stopped(small_moved_head, monkeypatch, by_network, by_rejoining):
    model, sizes = load_model(), []
    monkeypatch.setattr(
        model.network, "forward", lambda image, *_: image + by_network * torch.gradient(image, dim=1)[0]
    )
    monkeypatch.setattr(
        "mrmotion.mamoc.correct.rejoin", lambda image, *_: image + by_rejoining * np.gradient(image, axis=0)
    )
    for forbidden in (False, True):
        inference = replace(model.inference, forbid_shifts=forbidden)
        result = mrmotion.correct(small_moved_head, model=replace(model, inference=inference), always=True)
        sizes.append(result.difference.voxels[result.check.head.mask].std())
    assert sizes[1] < 0.05 * sizes[0]


def test_a_still_scan_is_left_alone(small_head):
    result = mrmotion.correct(small_head)
    assert result.status == "already_fine"
    assert np.array_equal(result.corrected.voxels, small_head.voxels)


def test_a_ruinous_drift_is_called_so_and_still_gains(small_head):
    moved = simulate(small_head, seed=2, pattern="drift", severity=10, noise=0)
    result = mrmotion.correct(moved)
    psnr = reference_for(result.check.head, small_head).psnr
    assert result.status == "too_damaged"
    assert psnr(result.corrected.voxels) > psnr(moved.voxels) + 0.3


def test_no_dot_is_drawn_from_nothing_in_a_scan_too_damaged_to_trust(
    small_moved_head, correction, monkeypatch
):
    def dotting(image, *_):
        dotted = image.clone()
        dotted[:, ::12, ::12, ::12] += 1.2
        return dotted

    model, check, counts = load_model(), correction.check, []
    monkeypatch.setattr(model.network, "forward", dotting)
    inside = ndimage.binary_erosion(check.head.mask, iterations=4)
    shown = Dots(small_moved_head.voxels / check.head.white_matter)
    for psnr in (30, 20):
        monkeypatch.setattr(
            "mrmotion.mamoc.correct.check_head", lambda _, p=psnr: replace(check, expected_psnr=p)
        )
        result = mrmotion.correct(small_moved_head, model=model, always=True)
        places = Dots(result.corrected.voxels / check.head.white_matter).find(inside, 0.06)[BRIGHT]
        counts.append(sum(shown.highest_near(places, BRIGHT) < 0.03))
    assert result.status == "too_damaged" and counts[0] > 10 and counts[1] == 0


def test_a_false_alarm_does_little_and_says_so(small_head, monkeypatch):
    noise = 0.04 * examine(small_head).white_matter * np.random.default_rng(0).normal(size=small_head.shape)
    noisy = small_head.with_voxels(np.abs(small_head.voxels + noise))
    alarm = replace(mrmotion.check(noisy), verdict="poor", p_motion=0.72, p_planes=0.72)
    monkeypatch.setattr("mrmotion.mamoc.correct.check_head", lambda head: alarm)
    result = mrmotion.correct(noisy)
    assert result.status == "corrected" and f"only {result.applied:.0%} of the repair" in result.message
    closeness = Reference(noisy.voxels, alarm.head.mask).psnr
    assert closeness(noisy.voxels + result.difference.voxels / result.applied) < 45
    assert closeness(result.corrected.voxels) > 45


def test_motion_in_spokes_gets_part_of_the_repair(small_head):
    moved = simulate(small_head, order="golden", severity="mild", seed=1)
    result = mrmotion.correct(moved)
    psnr = reference_for(result.check.head, small_head).psnr
    assert 0.5 < result.applied < 0.7 and "unusual kind" in result.message
    assert psnr(result.corrected.voxels) > psnr(moved.voxels)


@given(*[st.tuples(*[st.floats(0, most)] * 2).map(sorted) for most in (1, 1, 0.2)])
def test_more_evidence_never_applies_less(chances, in_planes, sizes):
    less, more = (strength(*each, grain=0.04) for each in zip(chances, in_planes, sizes, strict=True))
    assert 0 <= less <= more + 1e-9 and more <= 1


def test_progress_rises_and_can_cancel(small_moved_head):
    seen = []

    def progress(fraction):
        seen.append(fraction)
        if fraction > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mrmotion.correct(small_moved_head, progress=progress)
    assert seen == sorted(seen) and 0.2 < seen[-1] < 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"passes": 0}, "passes"),
        ({"keep": 0}, "keep"),
        ({"device": "abacus"}, "device"),
        ({"model": "x"}, "no model"),
    ],
)
def test_a_wrong_option_is_named(small_head, options, cause):
    with pytest.raises(MRMotionError, match=cause):
        mrmotion.correct(small_head, **options)


def test_the_measure_forgives_a_shift_and_a_change_of_brightness(small_head):
    shifted = small_head.affine.copy()
    shifted[:3, 3] += [2, -4, 2]
    elsewhere = small_head.with_voxels(1.3 * resample(small_head, small_head.shape, shifted).voxels)
    head = examine(small_head)
    assert reference_for(head, elsewhere, align=False).psnr(small_head.voxels) < 20
    assert reference_for(head, elsewhere).psnr(small_head.voxels) > 45


def test_the_demo_repairs_the_sample_and_draws_it(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "still: good" in printed and "moved: poor" in printed
    moved, blurred, corrected = map(float, re.findall(r"([\d.]+) dB", printed))
    assert corrected > max(moved, blurred) + 1
    assert np.asarray(Image.open(tmp_path / "demo.png")).std() > 20
