"""The bundled sample head, as acquired and with simulated nodding.

It is a scan from the MyConnectome study (Poldrack et al., OpenNeuro ds000031, CC0), with its face, neck and
the air removed and its values rounded to 8 bits. No shipped model was fitted to it.
"""

from pathlib import Path
from typing import Any

STILL = Path(__file__).with_name("still.nii.gz")
MOVED = Path(__file__).with_name("moved.nii.gz")
# The options of `mrmotion.simulation.simulate` for such nodding, as the demo adds it.
NODDING: dict[str, Any] = {"pattern": "nods", "severity": 3.0, "seed": 0}
