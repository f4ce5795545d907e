"""The figures of docs/brain-mask.md: python Testing/benchmarks/mask_and_gate.py DATA [real] [altered]"""

import sys
from collections import defaultdict
from pathlib import Path

from manifest import listed_scans

sys.path.insert(0, str(Path(__file__).parents[1]))

from altered_heads import JUDGED, REFUSED, dice
from mrmotion import MRMotionError, load_scan
from mrmotion.scans.geometry import to_ras
from mrmotion.scans.head import examine


def outcome(scan):
    try:
        return examine(scan).mask
    except MRMotionError as error:
        return str(error).split(". ")[0]


def real(data, rows):
    """Every scan as it is. A stripped scan's reference is its non-zero voxels."""
    for row in rows:
        path = data / row["path"]
        scan = to_ras(load_scan(path))
        found = outcome(scan)
        if not isinstance(found, str):
            reference = None
            if path.parent.name == "heads":
                reference = to_ras(load_scan(path.parent / "masks" / path.name)).voxels > 0
            elif "stripped" in row["note"]:
                reference = scan.voxels > 0
            found = "judged" + ("" if reference is None else f", Dice {dice(found, reference):.3f}")
        print(row["path"], row["use"], found, sep="\t", flush=True)


def altered(data, rows):
    """Each alteration of each test head."""
    results = defaultdict(list)
    for row in rows:
        path = data / row["path"]
        if path.parent.name == "heads" and row["use"] == "test":
            scan = to_ras(load_scan(path))
            mask = to_ras(load_scan(path.parent / "masks" / path.name)).voxels > 0
            for name, alter in (JUDGED | REFUSED).items():
                changed, reference = alter(scan, mask)
                found = outcome(changed)
                results[name].append(
                    found[:28] if isinstance(found, str) else f"{dice(found, reference):.3f}"
                )
    for name, found in results.items():
        print(name, *found, sep="\t")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for part in sys.argv[2:] or ["real", "altered"]:
        {"real": real, "altered": altered}[part](folder, listed_scans(folder))
