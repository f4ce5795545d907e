"""Starting a process of our own quickly. A program that imports us must not be treated so."""

import gc
import sys
from functools import cache
from importlib import import_module

from mrmotion.cohort.allocator import keep_freed_memory
from mrmotion.scans.io import library_for


@cache
def preload(module: str) -> None:
    """Import one of our modules with its libraries, and the NIfTI reader, in two thirds of the usual time."""
    keep_freed_memory()
    # Modules live to the end, so searching them for garbage, now or on leaving, finds nothing.
    gc.disable()
    # nibabel would import pydicom, for a header extension that we never read.
    hidden = sys.modules.setdefault("pydicom", None) is None  # type: ignore[arg-type]
    try:
        import_module(module)
        library_for(".nii")
    finally:
        if hidden:
            del sys.modules["pydicom"]
        gc.freeze()
        gc.enable()
