"""Alternating the comparison's middle view between original and corrected."""

from typing import Any

import qt

from mrmotion_slicer import compare

INTERVAL_MS = 600


class Flicker:
    """Runs while ``button`` is down, and always ends on the corrected volume."""

    def __init__(self, button: Any) -> None:
        self._button = button
        self._timer = qt.QTimer(button)
        self._timer.connect("timeout()", self._flip)
        button.connect("toggled(bool)", self._onToggled)

    def allow(self, comparing: bool) -> None:
        self._button.enabled = comparing
        if not comparing:
            self.stop()
        elif not self._button.checked:
            self._flip()  # a scene may have been saved in mid-flicker

    def stop(self) -> None:
        self._button.checked = False

    def _onToggled(self, on: bool) -> None:
        if on:
            self._timer.start(INTERVAL_MS)
        else:
            self._timer.stop()
        self._flip()

    def _flip(self) -> None:
        if record := compare.shown():
            compare.flip(record, toOriginal=self._button.checked and not compare.isFlipped())
