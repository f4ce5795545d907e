"""Both commands beside their peers, as whole processes."""

import json
from statistics import median_low

from benchmarks.speed.timing import HEAD, MRMOTION, PEERS, print_table, run


def row(job, ours, peer=None):
    beside = f"{peer.seconds / ours.seconds:.1f} times as fast" if peer else ""
    return job, f"{ours.seconds:.{1 + (ours.seconds < 2)}f} s", f"{ours.gigabytes:.2f} GB", beside


quick = [(*MRMOTION, "--help"), (*MRMOTION, "check", HEAD), (PEERS, "check", HEAD)]
rounds = [[run(*job) for job in quick] for _ in range(3)]
usage, check, deepbet = map(median_low, zip(*rounds, strict=True))
correct = run(*MRMOTION, "correct", HEAD, "-o", "corrected.nii.gz", "--json")
assert json.loads(correct.output)["status"] != "already_fine", "the network did not run"
vnet = run(PEERS, "correct", HEAD)
print_table(
    ["Job", "Time", "Peak memory", "Beside its peer"],
    [
        row("`mrmotion check`", check, deepbet),
        row("deepbet, then the published features in plain NumPy", deepbet),
        row("`mrmotion correct`", correct, vnet),
        row("One pass of MONAI's V-Net", vnet),
        row("`mrmotion --help`", usage),
    ],
)
