"""Check and correct head motion in T1-weighted brain MRI.

>>> import mrmotion
>>> mrmotion.check("sub-01_T1w.nii.gz").verdict  # doctest: +SKIP
'good'
>>> mrmotion.save_scan(mrmotion.correct("moved.nii.gz").corrected, "corrected.nii.gz")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrmotion.errors import MRMotionError

if TYPE_CHECKING:
    from mrmotion.dhogm.check import check
    from mrmotion.mamoc.correct import correct
    from mrmotion.scans import Scan
    from mrmotion.scans.io import load_scan, save_scan
    from mrmotion.scans.mask import brain_mask

__version__ = "0.1.8"
__all__ = ["MRMotionError", "Scan", "brain_mask", "check", "correct", "load_scan", "save_scan"]

# Imported on first use, so that checking never loads torch and `--help` loads nothing.
_HOMES = {
    "Scan": "mrmotion.scans",
    "brain_mask": "mrmotion.scans.mask",
    "check": "mrmotion.dhogm.check",
    "correct": "mrmotion.mamoc.correct",
    "load_scan": "mrmotion.scans.io",
    "save_scan": "mrmotion.scans.io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
