"""Room for wrapped text."""

from typing import Any

import qt


class TallEnough(qt.QObject):
    """An event filter that keeps a form as tall as its text needs at its present width.

    After a change of module, Slicer's panel can go by a stale height, and draw the lines over the plots.
    """

    def eventFilter(self, form: Any, event: Any) -> bool:
        if event.type() in (qt.QEvent.LayoutRequest, qt.QEvent.Resize):
            form.minimumHeight = max(form.heightForWidth(form.width), 0)
        return False
