"""The tables of docs/speed.md: python Testing/benchmarks/speed [PART...]

It needs Linux, the dev extra, deepbet and MONAI. Each part runs in a fresh process, in a temporary folder.
"""

import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PARTS = ("commands", "busy", "cohort", "buttons", "network", "training", "sizes")
ROOT = Path(__file__).resolve().parents[3]

parts = sys.argv[1:] or PARTS
if not set(parts) <= set(PARTS):
    sys.exit(f"The parts are: {', '.join(PARTS)}.")
# As pip does on installing and uv does not. Otherwise importing torch takes seconds longer.
for folder in (ROOT / "Resources", sysconfig.get_path("purelib")):
    compileall.compile_dir(folder, quiet=2, workers=0)
environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "Resources"), str(ROOT / "Testing")])}
with tempfile.TemporaryDirectory() as folder:
    failed = [
        part
        for part in ("head", *parts)
        if subprocess.call([sys.executable, "-m", f"benchmarks.speed.{part}"], cwd=folder, env=environment)
    ]
sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)
