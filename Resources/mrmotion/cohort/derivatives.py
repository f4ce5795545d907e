"""The output folder, as a BIDS derivative data set."""

import json
from pathlib import Path
from typing import Any

from mrmotion import __version__
from mrmotion.errors import MRMotionError
from mrmotion.scans.files import atomic_write

DESCRIPTION = "dataset_description.json"
NAME = "MRMotion"
_NOT_BIDS = ("check.*", "correct.*", "*_qc.*", "*_motion.nii.gz", "*_dicom/")


def is_ours(folder: Path) -> bool:
    try:
        return read_json(folder / DESCRIPTION)["GeneratedBy"][0]["Name"] == NAME
    except (LookupError, TypeError):
        return False


def start_folder(folder: Path, root: Path, command: str, *, overwrite: bool) -> None:
    """Make ``folder`` ours, unless that would replace someone else's files."""
    if is_ours(folder):
        return
    if (folder / DESCRIPTION).exists():
        raise MRMotionError(
            f"{folder} is another data set. Give the results a folder of their own, such as "
            f"{folder / 'derivatives' / 'mrmotion'}."
        )
    for name in (f"{command}.tsv", f"{command}.html", ".bidsignore"):
        if (folder / name).exists() and not overwrite:
            raise MRMotionError(f"{folder / name} already exists. Choose another folder, or add --overwrite.")
    description = {
        "Name": "Head motion, checked and corrected by MRMotion",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": NAME, "Version": __version__}],
        "SourceDatasets": [{"URL": root.as_uri()}],
        "DatasetLinks": {"raw": root.as_uri()},
    }
    write_json(folder / DESCRIPTION, description)
    with atomic_write(folder / ".bidsignore") as partial:
        partial.write_text("\n".join([*_NOT_BIDS, ""]), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file, or an empty one where there is none to read."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def write_json(path: Path, content: dict[str, Any]) -> None:
    with atomic_write(path) as partial:
        partial.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
