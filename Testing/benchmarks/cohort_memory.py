"""Peak memory and time of checking 20 and 200 scans: python Testing/benchmarks/cohort_memory.py"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mrmotion import load_scan, samples, save_scan
from mrmotion.scans.geometry import coarsen

REPORTING = (
    "import resource, sys; from mrmotion.cli import main; main(sys.argv[1:]); "
    "usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]; "
    "print(*(f'{each.ru_maxrss // 1024} MB, {each.ru_utime + each.ru_stime:.1f} s;' for each in usage))"
)

if __name__ == "__main__":
    for count in (20, 200):
        with tempfile.TemporaryDirectory() as folder:
            study = Path(folder, "study")
            save_scan(coarsen(load_scan(samples.STILL), 2), study / "0.nii")
            for number in range(1, count):
                os.link(study / "0.nii", study / f"{number}.nii")
            for run in ("first", "resumed"):
                call = [sys.executable, "-c", REPORTING, "check", study, "-o", Path(folder, "out"), "-j", "1"]
                printed = subprocess.run(call, capture_output=True, text=True, check=True).stdout
                print(f"{count} scans, {run} (command; worker):", printed.splitlines()[-1], flush=True)
