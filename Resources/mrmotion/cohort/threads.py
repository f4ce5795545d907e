"""Staying quick on a busy machine, in a process of our own."""

import os


def share_cores() -> None:
    """Call this before NumPy and torch are imported. A user's own settings stand.

    By default their threads spin while they wait for each other, on the cores that the late ones need.
    Our NumPy products are too small to gain from threads.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
