"""Fluid, grey and white matter by Atropos, and MRIQC's SNR and CNR from them."""

from collections.abc import Sequence

import ants
import numpy as np
from scipy import ndimage
from statsmodels.stats.weightstats import DescrStatsW

from mrmotion.evaluation.correction.case import Case
from mrmotion.scans.geometry import bounding_box, crop, smooth
from mrmotion.training.ants_images import running_ants, to_ants
from mrmotion.training.cache import Arrays

# MRIQC scales white matter to this, and rounds.
WHITE_MATTER = 1000


def segment(case: Case, voxels: np.ndarray) -> dict[str, np.ndarray | float]:
    """``tissues``, from 1 (fluid) to 3 (white matter) for each voxel of the brain; ``snr`` and ``cnr``.

    Every row of a case gets the same mask, bias field and air.
    """
    shared = case.remembered("bias and air", lambda: _bias_and_air(case))
    box = bounding_box(case.reference.brain)
    brain = crop(case.scan.with_voxels(case.reference.brain), box)
    even = np.zeros(brain.shape, np.float32)
    even[brain.voxels] = values = voxels[case.reference.brain].clip(min=0) / shared["bias"]
    with running_ants():
        # No spatial prior: MRIQC's is next to none, and one would hide the damage.
        found = ants.atropos(to_ants(brain.with_voxels(even)), to_ants(brain), m="[0,0x0x0]", c="[3,0]", r=0)
    tissues = found["segmentation"].numpy()[brain.voxels].astype(np.uint8)
    shares = [image.numpy()[brain.voxels] for image in found["probabilityimages"]]
    scale = WHITE_MATTER / np.median(values[tissues == 3])
    snr, cnr = snr_and_cnr(values * scale, shares, voxels[shared["air"]].clip(min=0) * scale)
    return {"tissues": tissues, "snr": snr, "cnr": cnr}


def snr_and_cnr(values: np.ndarray, shares: Sequence[np.ndarray], air: np.ndarray) -> tuple[float, float]:
    """MRIQC's ``snr_total`` and ``cnr``, given each voxel's ``shares`` of fluid, grey and white matter."""
    tissues = [DescrStatsW(values.astype(float).round(), share.astype(float).round(3)) for share in shares]
    medians = [tissue.quantile(0.5, return_pandas=False)[0] for tissue in tissues]
    spreads, counts = [tissue.std for tissue in tissues], [tissue.sum_weights for tissue in tissues]
    air_spread = air.round().std() if air.size else 0.0
    return snr_of(medians, spreads, counts), cnr_of(medians, spreads, air_spread)


def snr_of(medians: Sequence[float], spreads: Sequence[float], counts: Sequence[float]) -> float:
    n = np.array(counts)
    return float(np.mean(np.divide(medians, spreads * np.sqrt(n / (n - 1)))))


def cnr_of(medians: Sequence[float], spreads: Sequence[float], air_spread: float) -> float:
    return float(abs(medians[2] - medians[1]) / np.linalg.norm([air_spread, *spreads[1:]]))


def _bias_and_air(case: Case) -> Arrays:
    brain, box = case.scan.with_voxels(case.reference.brain), bounding_box(case.reference.brain)
    with running_ants():
        bias = ants.n4_bias_field_correction(
            to_ants(crop(case.scan.with_voxels(case.reference.still.clip(min=0)), box)),
            to_ants(crop(brain, box)),
            shrink_factor=max(round(4 / case.scan.spacing.mean()), 1),
            convergence={"iters": [20, 20, 20], "tol": 1e-6},
            return_bias_field=True,
        ).numpy()[brain.voxels[box]]

    # As MRIQC's "hat": above the face, clear of the scalp, and without the zeros that resampling leaves.
    voxels, margin = case.scan.voxels, 2 * np.ceil(6 / case.scan.spacing).astype(int) + 1
    head = brain.voxels | (smooth(voxels, 1.0) > 0.2 * case.reference.peak)
    air = ~ndimage.maximum_filter(head, margin) & ndimage.maximum_filter(voxels != 0, 3)
    air[:, :, : (2 * box[2].start + box[2].stop) // 3] = False
    return {"bias": bias / np.median(bias), "air": air}
