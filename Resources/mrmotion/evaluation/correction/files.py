"""Finding what another tool made of a scan, among that tool's files."""

from pathlib import Path

from mrmotion.errors import MRMotionError
from mrmotion.scans.files import files_under
from mrmotion.scans.formats import volume_suffix

# In order of preference: BIDS, FastSurfer's two, and FreeSurfer.
LABEL_ENDINGS = ("_dseg", "aparc.DKTatlas+aseg.deep", "aparc.DKTatlas+aseg", "aparc+aseg")
SCAN_ENDINGS = ("_T1w",)


class ToolFolder:
    """Where several files go by a scan's name, the one with the first of ``endings`` is meant."""

    def __init__(self, folder: Path, endings: tuple[str, ...]) -> None:
        self._folder, self._endings = folder, endings
        self._stems = {
            path: path.relative_to(folder).as_posix()[: -len(suffix)]
            for path in files_under(folder)
            if (suffix := volume_suffix(path))
        }
        if not self._stems:
            raise MRMotionError(f"{folder} is not a folder with NIfTI, NRRD or MGZ files in it.")

    def file_for(self, name: str) -> Path:
        """The file that has the scan's name, perhaps with more after it, or lies in a folder that has."""
        base = name.removesuffix("_T1w")
        stems = self._stems
        exact = [path for path, stem in stems.items() if name in (Path(stem).name, stem.replace("/", "_"))]
        near = [path for path, stem in stems.items() if _goes_by(stem, base)]
        ended = ([path for path in near if stems[path].endswith(ending)] for ending in self._endings)
        matches = next(filter(None, [exact, *ended, near]), [])
        if not matches:
            raise MRMotionError(f"{self._folder} has no file for {name}.")
        if len(matches) > 1:
            raise MRMotionError(f"Both {matches[0]} and {matches[1]} go by {name}. Keep one there.")
        return matches[0]


def _goes_by(stem: str, base: str) -> bool:
    return any(f"{part}_".startswith(f"{base}_") for part in stem.split("/"))
