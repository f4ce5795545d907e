"""The rows of the comparison: each gives its voxels for a case, on the case's grid."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import ants
import numpy as np
from skimage.restoration import denoise_nl_means

from mrmotion.errors import MRMotionError
from mrmotion.evaluation.correction.case import Case
from mrmotion.evaluation.correction.files import SCAN_ENDINGS, ToolFolder
from mrmotion.mamoc.correct import correct
from mrmotion.mamoc.devices import choose_device
from mrmotion.mamoc.model_file import load_model
from mrmotion.measures.fidelity import Reference
from mrmotion.scans.geometry import bounding_box, resample, same_grid, smooth, to_ras
from mrmotion.scans.io import load_scan, save_scan
from mrmotion.scans.levels import from_black
from mrmotion.training.ants_images import running_ants, to_ants
from mrmotion.training.cache import digest
from mrmotion.training.vnet import BASELINE_NETWORKS

# Of non-local means, as shares of the peak.
STRENGTHS = (0.01, 0.015, 0.022, 0.03, 0.045)


@dataclass(frozen=True)
class Method:
    """``version`` changes whenever ``voxels`` would for the same case. It is the key to stored results."""

    name: str
    voxels: Callable[[Case], np.ndarray]
    version: Callable[[Case], object]


def of_model(name: str, file: Path | None, *, device: str | None, always: bool) -> Method:
    """A model, run as `mrmotion correct` runs it."""
    model = load_model(file, BASELINE_NETWORKS)
    choose_device(device)

    def voxels(case: Case) -> np.ndarray:
        return correct(case.scan, model=model, device=device, always=always, force=True).corrected.voxels

    return Method(name or model.name, voxels, lambda case: ("model", model.name, always))


def of_folder(name: str, folder: Path) -> Method:
    """Another tool's outputs, on any grid and intensity scale."""
    files = ToolFolder(folder, SCAN_ENDINGS)

    def voxels(case: Case) -> np.ndarray:
        path, brain = files.file_for(case.moved.name), case.reference.brain
        scan = from_black(to_ras(load_scan(path)))
        if not same_grid(scan, case.scan):
            if (step := (case.scan.spacing / scan.spacing).mean()) > 1.25:  # as conforming does
                scan = scan.with_voxels(smooth(scan.voxels, (step - 1) / 2))
            scan = resample(scan, case.scan.shape, case.scan.affine, order=3)
        if not (level := scan.voxels[brain].mean()) > 0:
            raise MRMotionError(f"{path} is empty where the brain is. It must lie where its input does.")
        return scan.voxels * (case.scan.voxels[brain].mean() / level)

    return Method(name or folder.resolve().name, voxels, lambda case: digest(files.file_for(case.moved.name)))


def _best_blur(case: Case) -> np.ndarray:
    psnrs = case.reference.blurs(case.scan.voxels)
    return smooth(case.scan.voxels, max(psnrs, key=psnrs.__getitem__))


def _best_nl_means(case: Case) -> np.ndarray:
    """In the brain's box, at the strength that does best on the middle slices."""
    reference, voxels = case.reference, case.scan.voxels.copy()
    box = bounding_box(reference.brain, 4)
    middle = (box[2].start + box[2].stop) // 2
    slab = (*box[:2], slice(max(middle - 8, 0), middle + 8))
    sample = Reference(reference.still[slab], reference.brain[slab])

    def denoised(part: tuple[slice, ...], strength: float) -> np.ndarray:
        return denoise_nl_means(voxels[part], patch_size=3, patch_distance=2, h=strength * reference.peak)

    voxels[box] = denoised(box, max(STRENGTHS, key=lambda strength: sample.psnr(denoised(slab, strength))))
    return voxels


def _ants(case: Case) -> np.ndarray:
    """It is made for time series, and takes a single volume's axial slices for one."""
    with running_ants():
        return ants.motion_correction(to_ants(case.scan))["motion_corrected"].numpy()


def _mcflirt(case: Case) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        save_scan(case.scan, Path(folder, "moved.nii"))
        done = subprocess.run(
            ["mcflirt", "-in", "moved.nii", "-out", "corrected"],
            cwd=folder,
            env=os.environ | {"FSLOUTPUTTYPE": "NIFTI"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise MRMotionError(f"mcflirt failed: {done.stderr.strip() or done.stdout.strip()}")
        return to_ras(load_scan(Path(folder, "corrected.nii"))).voxels


def _fixed(name: str, voxels: Callable[[Case], np.ndarray]) -> Method:
    return Method(name, voxels, lambda case: name)


INPUT = _fixed("Uncorrected", lambda case: case.scan.voxels)
STILL = _fixed("Still scan", lambda case: case.reference.still)
BASELINES = {
    "blur": _fixed("Best blur", _best_blur),
    "nlmeans": _fixed("Non-local means", _best_nl_means),
    "ants": _fixed("ANTsPy", _ants),
    "mcflirt": _fixed("MCFLIRT", _mcflirt),
}
