"""What the parts share. It imports nothing large, since a child's peak memory starts from its parent's."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HEAD = "head.nii.gz"
MRMOTION = ("-m", "mrmotion")
PEERS = Path(__file__).with_name("peers.py")


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def run(*arguments):
    """Python with these arguments, as a whole process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read() or f"{arguments} was killed")
        return Run(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())


def seconds_of(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def print_table(titles, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in [titles, *rows]]
    print(lines[0], "|---" * len(titles) + "|", *lines[1:], "", sep="\n", flush=True)
