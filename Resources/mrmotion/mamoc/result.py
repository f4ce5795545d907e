"""What a correction returns. This needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mrmotion.dhogm.result import Check
from mrmotion.scans import Scan
from mrmotion.scans.mark import CORRECTED

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "mamoc.safetensors"

Status = Literal["corrected", "already_fine", "too_damaged"]
MESSAGES: dict[Status, str] = {
    "corrected": "Motion artifacts were reduced. Read the corrected scan beside the original.",
    "already_fine": "No motion was found, so the scan was left as it is.",
    "too_damaged": (
        "The motion is severe. The artifacts were reduced, but small lesions may be lost, and false ones may "
        "appear: do not rely on the corrected scan, and repeat the acquisition if you can."
    ),
}
# A result says so when less than this share of the repair was applied.
MOST = 0.75
PARTLY = (
    "The motion is slight, uncertain or of an unusual kind. To spare the scan's own detail, only {:.0%} of "
    "the repair was applied. Read the corrected scan beside the original."
)


@dataclass(frozen=True, eq=False)
class Correction:
    """A corrected scan, on the input's grid and in its intensity units, as are the two maps.

    ``difference`` is the corrected scan less the input. ``uncertainty`` is the spread of masked passes, if it
    was asked for. ``applied`` is the share of the model's change that the evidence of motion warranted.
    ``check`` is the verdict on the input. ``settings`` names the model, device, passes and keep.
    """

    corrected: Scan
    difference: Scan
    uncertainty: Scan | None
    status: Status
    applied: float
    check: Check
    settings: dict[str, Any]

    @property
    def message(self) -> str:
        if self.status == "corrected" and self.applied < MOST:
            return PARTLY.format(self.applied)
        return MESSAGES[self.status]

    @property
    def description(self) -> str:
        """The mark that a file of the corrected scan carries."""
        if self.status != "already_fine":
            return f"{CORRECTED}, {self.settings['model']}"
        if self.check.head.is_corrected:
            return self.check.head.source.description
        return f"DERIVED: left unchanged by MRMotion, {self.settings['model']}"
