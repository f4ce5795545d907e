"""Peak memory of checking 20 and 200 scans, on Linux: python Testing/benchmarks/cohort_memory.py"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from mrmotion.cli import main


def measure(arguments):
    main(arguments)
    # getrusage would give this process the peak of the one that started it.
    own = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    worker = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"command {int(own) // 1024} MB, worker {worker // 1024} MB, {sum(os.times()[:4]):.1f} CPU s")


def compare():
    from mrmotion import load_scan, samples, save_scan
    from mrmotion.scans.geometry import coarsen

    for count in (20, 200):
        with tempfile.TemporaryDirectory() as folder:
            study = Path(folder, "study")
            save_scan(coarsen(load_scan(samples.STILL), 2), study / "0.nii")
            for number in range(1, count):
                os.link(study / "0.nii", study / f"{number}.nii")
            for run in ("first", "resumed"):
                call = [sys.executable, __file__, "check", study, "-o", Path(folder, "out"), "-j", "1"]
                printed = subprocess.run(call, capture_output=True, text=True, check=True).stdout
                print(f"{count} scans, {run}:", printed.splitlines()[-1], flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1:])
    else:
        compare()
