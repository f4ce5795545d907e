"""Keeping NumPy's matrix products on one thread, in a process that is not ours.

Ours are too small to gain from more. On a busy machine, each would wait for a thread that has no core.
threadpoolctl does this for every BLAS, but Slicer does not ship it.
"""

import ctypes
import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

_lock = threading.Lock()
_counts: list[int] = []


@contextmanager
def one_thread() -> Iterator[None]:
    """The former count comes back when the last of any overlapping uses ends."""
    if not (library := _openblas()):
        yield
        return
    with _lock:
        _counts.append(library.scipy_openblas_get_num_threads64_())
        library.scipy_openblas_set_num_threads64_(1)
    try:
        yield
    finally:
        with _lock:
            library.scipy_openblas_set_num_threads64_(_counts.pop())


@functools.cache
def _openblas() -> ctypes.CDLL | None:
    """The library that comes in NumPy's wheels. Other builds of NumPy are left as they are."""
    package = Path(np.__file__).parent
    folders = (package.with_name("numpy.libs"), package / ".dylibs")
    files = [file for folder in folders for file in folder.glob("libscipy_openblas64_*")]
    return ctypes.CDLL(str(files[0])) if files else None
