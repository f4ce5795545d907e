"""A check's advice and reasons, in a radiologist's words."""

from mrmotion.dhogm.result import Grade, Published, Region
from mrmotion.measures.encoding import Encoding

ADVICE: dict[Grade, str] = {
    "none": "Read as is.",
    "mild": "Correct it, and read the result beside the original.",
    "severe": "Consider a rescan. Correcting may help, but cannot restore all the detail.",
}
# Noise over this fraction of white matter is plain to see.
GRAINY = 0.035
UNSURE = 0.75
SLICES = ("sagittal", "coronal", "axial")


def give_reasons(
    grade: Grade,
    confidence: float,
    encoding: Encoding,
    readout: int | None,
    regions: tuple[Region, ...],
    noise: float,
    stripes: float | None,
    dhogm: Published,
) -> tuple[str, ...]:
    """``readout`` is given if the damage lies in wedges of k-space about that axis, and not in planes.

    ``stripes`` is the period in mm of those of a spike.
    """
    bands = encoding.profile.bands
    if grade == "none" and bands and encoding.found:
        reasons = [f"A faint ripple runs {encoding.name}, too weak to count as motion."]
    elif grade == "none":
        reasons = ["No ringing, ghosting or smearing stands out from the anatomy."]
    elif readout is not None:
        reasons = [
            f"Streaks and doubled edges run in several directions within {SLICES[readout]} slices.",
            "Wedges of k-space are damaged, as when the head moves during a scan with a radial order.",
        ]
    elif bands and encoding.found:
        strongest = max(bands, key=lambda band: band.strength)
        period = 2 / (strongest.start + strongest.stop)
        count = "One band of k-space is" if len(bands) == 1 else f"{len(bands)} bands of k-space are"
        reasons = [
            f"Ringing runs {encoding.name}, with ripples about {period:.0f} mm apart.",
            f"{count} damaged, as when the head moves during the scan.",
        ]
    else:
        reasons = [
            f"Edges are smeared or doubled, most likely {encoding.name}, as with slow or continuous movement."
        ]
    if stripes:
        spike = (
            f"Straight stripes about {stripes:.0f} mm apart cross the brain, as from a spike in k-space. "
            "That is a fault of the scanner, not motion."
        )
        reasons = [spike] if grade == "none" else [f"{spike} It alone can cause this verdict.", *reasons]
    if grade == "severe":
        reasons.append("The damage is heavy enough to hide small lesions and blur the grey-white boundary.")
    if grade != "none" and regions:
        reasons.append(f"It shows most here: {regions[0].name}.")
    # The streaks of damaged wedges pass for grain.
    if noise > GRAINY and (grade == "none" or readout is None):
        reasons.append(
            f"The scan is grainy (noise is {noise:.0%} of white matter). That is noise, not motion."
        )
    if grade == "none" and dhogm.verdict == "poor":
        reasons.append(
            "The published DHoGM rule calls it poor, as it also does for noise and on other scanners."
        )
    if confidence < UNSURE:
        reasons.append("This is a close call: look at the slices before you decide.")
    return tuple(reasons)
