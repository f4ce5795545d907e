"""A cohort beside the check's peer, looping in one process."""

import os
from pathlib import Path
from statistics import mean

from benchmarks.speed.timing import HEAD, MRMOTION, PEERS, print_table, run

SCANS, PEER_SCANS = 50, 5

Path("study").mkdir()
files = [f"study/{number}.nii.gz" for number in range(SCANS)]
for file in files:
    os.link(HEAD, file)
ours = 60 * SCANS / run(*MRMOTION, "check", "study", "-o", "results").seconds
# The peer's steady rate: without its start-up, or the first two scans, in which TorchScript optimises.
peer = 60 / mean(map(float, run(PEERS, "check", *files[:PEER_SCANS]).output.split()[2:]))
print_table(
    ["Job", "Scans a minute", "Beside its peer"],
    [
        (f"`mrmotion check study -o results`, on {SCANS}", f"{ours:.0f}", f"{ours / peer:.1f} times as many"),
        ("deepbet and the published features, looping in one process", f"{peer:.1f}", ""),
    ],
)
