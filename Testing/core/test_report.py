"""The pictures and the one-scan page."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrmotion.report.colours import DIVERGING, MOTION, difference_scale
from mrmotion.report.pictures import PLANES, Frame, check_picture
from mrmotion.report.plots import SHADE, band_plot
from mrmotion.report.scan_page import Repair, write_report
from mrmotion.scans import Scan

PROFILE = {"frequency": [0.0, 0.1, 0.2, 0.4], "departure": [0, 0.5, 0, 0], "threshold": 0.1, "bands": []}
RESULT = {
    "verdict": "poor",
    "grade": "mild",
    "confidence": 0.999,
    "p_motion": 0.999,
    "noise": 0.02,
    "advice": "Correct it.",
    "reasons": ["Ringing <script>"],
    "regions": [{"name": "left frontal", "score": 0.7}],
    "encoding": {"name": "front to back", "profile": PROFILE},
    "dhogm": {
        "verdict": "good",
        "verdict_2d": "good",
        "verdict_3d": "good",
        "score_3d": 0.1,
        "histogram": [1] * 60,
    },
    "model": r"C:\Users\jdoe\site.json",
}

x, y, z = np.mgrid[-20:21, -20:21, -20:21]
BRAIN = x**2 + y**2 + z**2 < 15**2
# Brighter to the right, front and top; all around the brain is brighter still, but for one slice of air.
HEAD = Scan(np.where(BRAIN, 100 + x + y + z, 500 * (x > -20)).astype(np.float32), np.diag([1, 1.5, 1, 1]))


@pytest.mark.parametrize("plane", PLANES)
def test_right_and_front_are_on_the_left_and_the_top_is_up(plane):
    pixels = np.array(Frame.around(HEAD, BRAIN).picture(HEAD, plane, size=100))[..., 0]
    assert pixels[50, 38] > pixels[50, 62] > 0
    assert pixels[38, 50] > pixels[62, 50] > 0


@given(st.permutations(range(3)), st.sets(st.integers(0, 2)))
def test_picture_does_not_depend_on_the_axis_order(order, flipped):
    affine = HEAD.affine[:, [*order, 3]] * [*(-1 if axis in flipped else 1 for axis in range(3)), 1]
    voxels, mask = (np.flip(each.transpose(order), tuple(flipped)) for each in (HEAD.voxels, BRAIN))
    assert check_picture(Scan(voxels, affine), mask, size=48) == check_picture(HEAD, BRAIN, size=48)


def test_clean_tissue_is_left_uncoloured():
    def with_score(score):
        return check_picture(HEAD, BRAIN, HEAD.with_voxels(np.where(BRAIN, score, np.nan)), size=48)

    assert with_score(MOTION.floor - 0.01) == check_picture(HEAD, BRAIN, size=48) != with_score(MOTION.floor)


def test_no_change_is_black_at_any_intensity_scale():
    for gain in (1e-3, 1, 1e4):
        scale = difference_scale(HEAD.with_voxels(HEAD.voxels * gain))
        assert scale.high == pytest.approx(50 * gain)
        painted = scale.paint(np.array([scale.low, 0, scale.high]))
        assert painted.tolist() == [list(DIVERGING[0]), [0, 0, 0], list(DIVERGING[-1])]


def test_band_is_shaded_where_it_lies():
    pixels = np.array(band_plot({**PROFILE, "bands": [{"start": 0.08, "stop": 0.12}]}))
    columns = np.nonzero((pixels == SHADE).all(axis=2))[1] / pixels.shape[1]
    assert (columns.min(), columns.max()) == pytest.approx((0.2, 0.3), abs=0.015)


def test_page_is_self_contained_and_shows_nothing_outside_the_brain(tmp_path):
    def page(outside, **options):
        scan = HEAD.with_voxels(np.where(BRAIN, HEAD.voxels, outside))
        repair = Repair(
            scan.with_voxels(scan.voxels * 1.02), "Reduced.", {"model": "/home/jdoe/m.safetensors"}
        )
        write_report(
            tmp_path / "r.html", scan, RESULT, BRAIN, scan.with_voxels(BRAIN * 0.7), repair=repair, **options
        )
        return (tmp_path / "r.html").read_text(encoding="utf-8")

    face = np.where(y > 16, 90, 0)
    plain = page(face)
    assert plain.count('src="data:image/png') == len(re.findall(r"(?:src|href)=", plain)) == 5
    assert "jdoe" not in plain
    assert "<script>" not in plain
    assert "&gt;99% confidence" in plain
    assert plain == page(0)
    assert page(face, whole_head=True) != page(0, whole_head=True)
