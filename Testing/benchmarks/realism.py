"""Real nodding beside simulated nodding in the same head: the picture of docs/training.md.

Usage: python Testing/benchmarks/realism.py DATA PICTURE
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mrmotion.mamoc.config import Inference
from mrmotion.measures.fidelity import reference_for
from mrmotion.scans import Scan
from mrmotion.scans.geometry import smooth
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate
from mrmotion.training.real_pairs import real_pair

folder = Path(sys.argv[1]) / "mr-art/sub-988653/anat"
resting = examine(*folder.glob("*standard*.nii.gz")).scan
cases = {}
for number in (1, 2):
    head = examine(*folder.glob(f"*headmotion{number}*.nii.gz"))
    pair = real_pair(head, reference_for(head, resting), Inference())
    cases[f"Real, scan {number}"] = pair.moved, pair
for seed in (0, 1):
    # A pair's first axis runs back to front.
    moved = simulate(Scan(pair.still.swapaxes(0, 1), np.eye(4)), seed=seed, severity=1.0, axis=1)
    cases[f"Simulated, draw {seed + 1}"] = moved.voxels.swapaxes(0, 1), pair

figure = Figure(figsize=(14, 8), layout="constrained")
panels = figure.subplots(3, len(cases))
for (title, (moved, pair)), (image, error, spectrum) in zip(cases.items(), panels.T, strict=True):
    difference = (moved - pair.still) * smooth(pair.brain, 2) ** 4
    cut = np.s_[:, moved.shape[1] // 2 + 20]
    image.imshow((moved * pair.brain)[cut].T, cmap="gray", origin="lower", vmin=0.3, vmax=1.2)
    error.imshow(difference[cut].T, cmap="gray", origin="lower", vmin=-0.1, vmax=0.1)
    power = np.square(np.abs(np.fft.rfft(difference, axis=0))).mean(axis=(1, 2))
    spectrum.semilogy(np.fft.rfftfreq(len(moved)), power)
    spectrum.set(xlabel="Cycles a mm, back to front", ylabel="Power of the difference", ylim=(1e-4, 1))
    image.set_title(title)
    error.set_title("Less the still scan")
    image.set_axis_off()
    error.set_axis_off()
figure.savefig(sys.argv[2], dpi=90)
