"""The figures of docs/speed.md: whole processes, one after another, on a 176 x 256 x 256 head.

Usage: python Testing/benchmarks/speed.py. It needs deepbet and MONAI, and Linux for the memory figures.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PREPARE = """
import mrmotion, numpy as np
from mrmotion import samples
from mrmotion.scans.geometry import resample, to_ras
scan, shape, affine = to_ras(mrmotion.load_scan(samples.MOVED)), (176, 256, 256), np.eye(4)
affine[:3, 3] = (scan.affine @ [*np.divide(scan.shape, 2), 1])[:3] - np.divide(shape, 2)
head = resample(scan, shape, affine)
noise = np.abs(np.random.default_rng(0).normal(0, 1.5, shape))
import nibabel
nibabel.save(nibabel.Nifti1Image((4 * (head.voxels + noise)).astype("int16"), affine), "head.nii.gz")
"""
DEEPBET = """
import nibabel, deepbet
from literal_dhogm import literal_features
deepbet.run_bet(["head.nii.gz"], mask_paths=["mask.nii"], no_gpu=True)
literal_features(nibabel.load("head.nii.gz").get_fdata(), nibabel.load("mask.nii").get_fdata() > 0)
"""
VNET = """
import nibabel, torch
from monai.networks.nets import VNet
image = nibabel.load("head.nii.gz")
with torch.inference_mode():
    output = VNet(spatial_dims=3).eval()(torch.from_numpy(image.get_fdata(dtype="f4"))[None, None])
nibabel.save(nibabel.Nifti1Image(output[0, 0].numpy(), image.affine), "vnet.nii.gz")
"""
JOBS = {
    "mrmotion --help": ["-m", "mrmotion", "--help"],
    "mrmotion check": ["-m", "mrmotion", "check", "head.nii.gz"],
    "deepbet, then plain NumPy DHoGM": ["-c", DEEPBET],
    "mrmotion correct": ["-m", "mrmotion", "correct", "head.nii.gz", "-o", "out.nii.gz", "--always"],
    "one V-Net pass": ["-c", VNET],
}

with tempfile.TemporaryDirectory() as folder:
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}}
    subprocess.run([sys.executable, "-c", PREPARE], check=True, **options)
    for name, arguments in JOBS.items():
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        print(f"{name}: {time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
