"""The study's report, in a real browser."""

import shutil

import numpy as np
import pytest
from PIL import Image

from mrmotion.report.cohort_page import write_cohort_page

MARKUP = '</script><img src=x onerror="document.title=1"><!-- <script> & \udce9'


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    browser_path = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    folder, rng = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    Image.fromarray(rng.integers(0, 255, (16, 48), np.uint8)).resize((480, 160)).save(
        folder / "a.webp", quality=40
    )
    rows = [
        {
            "path": f"sub-{number}.nii",
            "site": f"site {number % 4}",
            "grade": "severe" if psnr < 26 else "mild" if psnr < 33 else "none",
            "expected_psnr": psnr,
            "p_motion": (45 - psnr) / 25,
            "noise": number / 1e6,
        }
        for number, psnr in enumerate(rng.permutation(np.linspace(20, 45, 9999)).tolist())
    ]
    rows.append({"path": MARKUP, "site": MARKUP, "error": MARKUP})
    write_cohort_page(folder / "check.html", rows, [*[folder / "a.webp"] * 9999, None])
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=browser_path)
        page, problems = browser.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request)
        )
        page.goto((folder / "check.html").as_uri())
        yield page
        browser.close()
    assert not problems


def column(page, number):
    return page.locator(f"#scans td:nth-child({number})").all_text_contents()


def test_ten_thousand_scans_open_worst_first_with_pictures_and_sites(page):
    assert page.text_content("#summary").startswith(
        "10000 scans: 4800 good, 2799 with mild motion, 2400 with severe"
    )
    quality = [float(text.split()[0]) for text in column(page, 6)]
    assert (quality[0], len(quality), quality) == (20, 50, sorted(quality))
    page.wait_for_function("() => document.querySelector('#scans img').naturalWidth === 480")
    assert page.locator("#sites tr").count() == 5
    assert page.locator("#sites .median").count() == 4


def test_sorting_paging_and_searching(page):
    page.get_by_role("button", name="Noise").click()
    assert column(page, 2)[0] == "sub-9998.nii"
    page.get_by_role("button", name="Noise").click()
    page.click("#next")
    assert column(page, 2)[0] == "sub-50.nii"
    page.fill("#search", "sub-1234.")
    assert column(page, 2) == ["sub-1234.nii"]
    page.fill("#search", "")


def test_names_stay_text(page):
    page.select_option("#grade", "error")
    assert all(column(page, number)[0].startswith(MARKUP[:-1]) for number in (2, 3, 9))
    assert page.locator("#scans img").count() == 0
    assert page.title() == "Head motion in a study"
    page.select_option("#grade", "")
