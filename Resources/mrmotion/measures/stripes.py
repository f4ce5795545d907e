"""The stripes of a spike in k-space.

A spark in the scanner adds one wave to the whole image. Motion spreads its damage over whole planes.
"""

import numpy as np

from mrmotion.measures.ripple import Ripple

# Under so many cycles per mm, the brain's own shape can fill a single term.
COARSEST = 0.04
# The share of the ripple's power that one term must hold. The moire of resampling reaches two thirds of it.
SPIKE = 1.5e-3


def stripe_period(ripple: Ripple) -> float | None:
    """The millimetres between a spike's stripes, if there are any."""
    squares = np.asarray(sum(each**2 for each in ripple.frequencies))
    power = ripple.power * (squares > COARSEST**2)
    term = power.argmax()
    return float(squares.flat[term] ** -0.5) if power.flat[term] > SPIKE * ripple.power.sum() else None
