"""Turning any failure into words that name its cause and the next step."""

import logging

from slicer.i18n import tr as _

from mrmotion.errors import MRMotionError


def explain(error: Exception) -> MRMotionError:
    if isinstance(error, MRMotionError):
        return error
    if isinstance(error, MemoryError):
        return MRMotionError(
            _("The computer ran out of memory. Close other scans or programs, and try again.")
        )
    logging.error("MRMotion failed", exc_info=error)
    return MRMotionError(
        _("MRMotion failed ({error}). Slicer's error log has the details.").format(error=repr(error))
    )
