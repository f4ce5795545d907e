"""The report on a study: a single HTML file that needs nothing else, and stays quick at 10,000 scans."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mrmotion.report.colours import MOTION
from mrmotion.scans.files import atomic_write

_TEMPLATE = Path(__file__).with_name("cohort_page.html")
_SHOWN = ("path", "site", "grade", "p_motion", "expected_psnr", "noise", "dhogm_score_3d", "worst_region")


def write_cohort_page(path: Path, rows: Sequence[Mapping[str, Any]], pictures: Sequence[Path | None]) -> None:
    """``rows`` are the table's, and ``pictures`` their WebP files.

    The page draws only the rows on screen, and sets users' text as text. Pictures are copied in one at a
    time, into blocks that the browser leaves alone until their row is shown.
    """
    shown = [
        {key: row.get(key) for key in _SHOWN}
        | {"note": row.get("error") or row.get("message") or row.get("advice")}
        for row in rows
    ]
    data = {"rows": shown, "scale": {"floor": MOTION.floor, "colours": MOTION.colours}}
    before, after = _TEMPLATE.read_text(encoding="utf-8").split("<!-- data -->")
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as page:
        page.write(before)
        text = json.dumps(data).replace("<", "\\u003c")  # nothing in it can end the block
        page.write(f'<script type="application/json" id="data">{text}</script>\n')
        for index, picture in enumerate(pictures):
            if picture and picture.is_file():
                encoded = base64.b64encode(picture.read_bytes()).decode()
                page.write(f'<script type="text/plain" id="picture-{index}">{encoded}</script>\n')
        page.write(after)
