"""Training pairs from scans of one person, moving and still."""

import numpy as np

from mrmotion.dhogm.check import check_head
from mrmotion.mamoc.alignment import rigid_part
from mrmotion.mamoc.config import Inference
from mrmotion.mamoc.correct import network_input
from mrmotion.mamoc.frame import Frame
from mrmotion.measures.fidelity import Reference
from mrmotion.scans.head import Head
from mrmotion.training.pair import Pair


def real_pair(moved: Head, reference: Reference, inference: Inference) -> Pair:
    """The moved scan just as Correct will see it, with the still one laid onto it."""
    frame = Frame(moved, check_head(moved).encoding.direction, inference, multiple=8)
    # Where only one of the two was stripped or defaced, there is nothing to learn.
    shared = (moved.scan.voxels > 0) & (reference.still > 0.02 * moved.white_matter)
    still = np.where(shared, reference.still, moved.scan.voxels)
    acquired, image = network_input(moved, frame, inference)
    change = frame.enter((still - moved.scan.voxels) / np.float32(moved.white_matter))
    target, brain = acquired + change, frame.enter(reference.inside & shared) > 0.5
    # What the registration left of a shift would be learned as part of the repair.
    return Pair(image, target + rigid_part(image - target, target, brain), brain)
