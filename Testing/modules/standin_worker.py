"""The real worker around a stand-in for the network, which behaves as its first argument says."""

import sys
import time
from types import SimpleNamespace

import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.scans.mark import CORRECTED
from mrmotion.worker import main

behaviour = sys.argv[1]


def correct(scan, *, progress, model=None, device=None, passes=None, keep=None, uncertainty=False, **_):
    print("a library's chatter \xff")
    progress(0.5)
    if behaviour == "hang":
        time.sleep(600)
    if behaviour == "memory":
        np.empty(1 << 60, np.uint8)
    if behaviour == "device memory":
        raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
    if behaviour == "bug":
        raise KeyError("oops")
    if behaviour == "refuse":
        raise MRMotionError("This looks like CT. Choose the T1-weighted series.")
    smooth = (scan.voxels + np.roll(scan.voxels, 1, axis=1)) / 2
    return SimpleNamespace(
        corrected=scan.with_voxels(smooth),
        uncertainty=scan.with_voxels(np.abs(smooth - scan.voxels) / 4) if uncertainty else None,
        status="corrected",
        message="Smoothed by a stand-in.",
        settings={
            "model": model or "stand-in",
            "device": device or "cpu",
            "passes": passes or 2,
            "keep": keep or 0.9,
        },
        description=f"{CORRECTED}, a stand-in",
    )


def load():
    if behaviour == "broken":
        raise OSError("libtorch_cpu.so: cannot open shared object file")
    return correct


main(load)
