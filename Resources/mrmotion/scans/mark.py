"""How a corrected scan is known again, once it has been saved."""

# The start of its header's description.
CORRECTED = "DERIVED: motion corrected by MRMotion"
NO_PROOF = (
    "This scan was corrected by MRMotion. Smoothing fools the check, so this result is no proof of repair: "
    "check the original."
)
