"""Having glibc reuse freed arrays, in a process of our own. Fresh pages are slow to touch."""

import ctypes
import platform
import sys

_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h
_KEPT_BYTES = 1 << 29


def keep_freed_memory() -> None:
    if _GLIBC:
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _KEPT_BYTES)


def return_freed_memory() -> None:
    """For a process that is about to lie idle."""
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
