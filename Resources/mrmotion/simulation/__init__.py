"""Head motion, simulated as an MPRAGE records it."""

from mrmotion.simulation.simulate import simulate

__all__ = ["simulate"]
