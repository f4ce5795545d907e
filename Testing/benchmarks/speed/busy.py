"""Both commands while other programs keep every core busy, beside the libraries' own way of waiting."""

import os
import subprocess
import sys

from benchmarks.speed.timing import HEAD, MRMOTION, print_table, run

CORES = len(os.sched_getaffinity(0))
SPINNING = {"GOMP_SPINCOUNT": "300000", "OPENBLAS_NUM_THREADS": str(CORES)}


def times(name):
    jobs = [("check", HEAD), ("correct", HEAD, "-o", f"{name}.nii.gz")]
    return [f"{run(*MRMOTION, *job).seconds:.1f} s" for job in jobs]


others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(CORES)]
try:
    ours = times("ours")
    os.environ |= SPINNING
    spinning = times("spinning")
finally:
    for other in others:
        other.kill()
print_table(["Threads", "Check", "Correct"], [("Ours", *ours), ("The libraries' defaults", *spinning)])
