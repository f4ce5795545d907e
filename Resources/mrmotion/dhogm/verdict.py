"""From evidence to a probability, a severity and a grade."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mrmotion.dhogm.network import Network
from mrmotion.dhogm.result import Grade

# The in-brain PSNR, in dB, of motion too slight to see; and under which radiologists call a scan unusable.
INVISIBLE = 40.0
SEVERE = 27.5


@dataclass(frozen=True, eq=False)
class Judge:
    """``motion`` gives the log-odds of visible motion, and ``psnr`` the in-brain PSNR given that it moved."""

    motion: Network
    psnr: Network
    severe_below: float = SEVERE

    def decide(self, evidence: np.ndarray) -> tuple[float, float, Grade]:
        """The probability of motion, the expected PSNR in dB, and the grade."""
        p_motion = float(expit(self.motion(evidence)))
        if_moved = float(np.clip(self.psnr(evidence), 15, INVISIBLE))
        psnr = p_motion * if_moved + (1 - p_motion) * INVISIBLE
        return p_motion, psnr, "none" if p_motion < 0.5 else "severe" if psnr < self.severe_below else "mild"
