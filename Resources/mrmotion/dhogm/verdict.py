"""From evidence to a probability, a severity and a grade."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from mrmotion.dhogm.evidence import NAMES
from mrmotion.dhogm.network import Network
from mrmotion.dhogm.result import Grade

# The in-brain PSNR, in dB, of motion too slight to see; and under which radiologists call a scan unusable.
INVISIBLE = 40.0
SEVERE = 27.5


@dataclass(frozen=True, eq=False)
class Fit:
    """``motion`` gives the log-odds of one kind of motion, and ``psnr`` the in-brain PSNR after it."""

    motion: Network
    psnr: Network


_NEVER = Network((np.zeros((len(NAMES), 1)),), (np.array([-1000.0]),))
# The fit of a model that has not met a kind of motion.
UNKNOWN = Fit(_NEVER, _NEVER)


@dataclass(frozen=True, eq=False)
class Judge:
    """Motion marks a scan read in ``planes`` of k-space unlike one read in ``spokes``. Their odds add."""

    planes: Fit
    spokes: Fit
    severe_below: float = SEVERE

    def odds(self, evidence: np.ndarray) -> np.ndarray:
        """The log-odds of motion in planes and in spokes, along a new first axis."""
        return np.array([self.planes.motion(evidence), self.spokes.motion(evidence)])

    def p_planes(self, evidence: np.ndarray) -> float:
        return float(expit(self.planes.motion(evidence)))

    def sees_spokes(self, evidence: np.ndarray) -> bool:
        return bool(self.odds(evidence).argmax())

    def decide(self, evidence: np.ndarray) -> tuple[float, float, Grade]:
        """The probability of motion, the expected PSNR in dB, and the grade."""
        odds = self.odds(evidence)
        p_motion = float(expit(logsumexp(odds)))
        each = np.clip([self.planes.psnr(evidence), self.spokes.psnr(evidence)], 15, INVISIBLE)
        psnr = p_motion * float(softmax(odds) @ each) + (1 - p_motion) * INVISIBLE
        return p_motion, psnr, "none" if p_motion < 0.5 else "severe" if psnr < self.severe_below else "mild"
