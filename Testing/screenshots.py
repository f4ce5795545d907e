"""Redraw the tutorial's screenshots from the test host, with the shipped models.

python Testing/screenshots.py [FOLDER]
"""

import sys
import tempfile
import time
from pathlib import Path

from host.application import Application

ROOT = Path(__file__).parents[1]


def main(folder):
    def save(picture, name):
        picture.save(folder / f"slicer-{name}.png", optimize=True)

    with tempfile.TemporaryDirectory() as home:
        app = Application([ROOT / "DHoGMSlicer", ROOT / "MAMOCSlicer"], home)
        app.samples["MRMotionMoved"].click()
        app.select("DHoGMSlicer")
        check = app.panel("DHoGMSlicer")
        check.ui.checkButton.click()
        # As a reader would: up to the ventricles, off the midline, in a window that suits the brain.
        app.view("Red").scroll(22)
        app.view("Yellow").scroll(16)
        display = check.volume.GetDisplayNode()
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(0, 0.7 * display.GetWindowLevelMax())
        save(app.screenshot(), "check")
        check.ui.whereSection.collapsed, check.ui.whySection.collapsed = True, False
        save(app.panel_picture(), "why")

        check.ui.correctButton.click()
        correct = app.panel("MAMOCSlicer")
        while correct.isBusy:
            app.settle()
            time.sleep(0.002)
        app.quit()
        if not correct.logic.find(correct.volume):
            sys.exit(f"No correction to show: {correct.ui.messageLabel.text}")
        save(app.screenshot(), "correct")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images")
