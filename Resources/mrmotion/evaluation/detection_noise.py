"""The DHoGM paper's Figure 5: how much noise it takes to turn a good scan's verdict."""

from dataclasses import dataclass, replace

import numpy as np

from mrmotion.dhogm.check import check_head
from mrmotion.dhogm.model import Model
from mrmotion.scans.head import Head
from mrmotion.training.dhogm_motion import trim

# Standard deviations, as fractions of the brain's 99th percentile. The paper's verdict turns at 0.0103.
DEVIATIONS = (0.0, 0.005, 0.0103, 0.015, 0.02, 0.03, 0.04, 0.06)


@dataclass(frozen=True)
class NoiseStep:
    scan: str
    deviation: float
    score_3d: float
    published_verdict: str
    p_motion: float
    verdict: str


def sweep_noise(name: str, head: Head, model: Model) -> list[NoiseStep]:
    """Check the scan again with ever more Gaussian noise."""
    head = trim(head, 6)
    peak = np.float32(np.percentile(head.scan.voxels[head.mask], 99))
    noise = peak * np.random.default_rng(0).standard_normal(head.scan.shape, np.float32)
    steps = []
    for deviation in DEVIATIONS:
        noisy = head.scan.with_voxels(head.scan.voxels + deviation * noise)
        result = check_head(replace(head, scan=noisy, source=noisy), model=model)
        steps.append(
            NoiseStep(
                name, deviation, result.dhogm.score_3d, result.dhogm.verdict, result.p_motion, result.verdict
            )
        )
    return steps
