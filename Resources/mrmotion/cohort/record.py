"""Each scan's record in the output folder: its result, what it was made from, and which files are ours.

A record is written twice. First it claims the files about to be made, so that those left by an interrupted
run are known as ours; then it gains the result and their checksums.
"""

import shutil
from pathlib import Path

from mrmotion.cohort.derivatives import read_json, write_json
from mrmotion.cohort.task import Row, Task, digest
from mrmotion.errors import MRMotionError
from mrmotion.scans.files import files_under
from mrmotion.scans.formats import is_dicom, volume_suffix

FORMAT_VERSION = 1


class Record:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._stored = read_json(task.record)
        self._identity = {
            "version": FORMAT_VERSION,
            "sha256": _content(task.file),
            "settings": task.provenance,
        }

    def finished(self) -> Row | None:
        """The result of an earlier run, if scan, settings and models are the same and its files are there."""
        same = all(self._stored.get(key) == value for key, value in self._identity.items())
        if not same or "result" not in self._stored or self._task.overwrite:
            return None
        return self._stored["result"] if all(path.exists() for path in self._files()) else None

    def require_free(self, outputs: list[Path]) -> None:
        """Refuse to go on if that would replace any file but our own, as we left it."""
        task, ours = self._task, self._files()
        if task.overwrite or self._identity["sha256"] is None:  # an unreadable scan has its own message
            return
        if task.record.exists() and not self._is_of_this_scan():
            raise _in_the_way(task.record, "belongs to another scan")
        for path in filter(Path.exists, {*outputs, *ours}):
            if path not in ours:
                raise _in_the_way(path, "already exists")
            if ours[path] not in (None, _content(path)):
                raise _in_the_way(path, "has been edited")

    def claim(self, outputs: list[Path]) -> None:
        """Clear away the stale files, once the new ones are ready to be written."""
        for path in {*outputs, *self._files()}:
            if path.is_dir() and path == self._task.series:
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        self._write({"files": dict.fromkeys(path.name for path in outputs)})

    def finish(self, outputs: list[Path], result: Row) -> None:
        self._write({"files": {path.name: _content(path) for path in outputs}, "result": result})

    def _is_of_this_scan(self) -> bool:
        return self._stored.get("source") == str(self._task.file) or (
            self._stored.get("sha256", "") == self._identity["sha256"]
        )

    def _files(self) -> dict[Path, str | None]:
        task, listed = self._task, self._stored.get("files", {})
        possible = (task.picture, task.motion_map, task.corrected, task.sidecar, task.series)
        return {path: listed[path.name] for path in possible if path.name in listed}

    def _write(self, content: dict) -> None:
        write_json(self._task.record, {**self._identity, "source": str(self._task.file), **content})


def _content(path: Path) -> str | None:
    """The checksum of a scan, with the other files that hold its voxels. ``None`` if it cannot be read."""
    try:
        if path.is_dir():
            return digest(list(filter(is_dicom, files_under(path))))
        if is_dicom(path):
            return digest([path, *filter(is_dicom, sorted(path.parent.iterdir()))])
        if volume_suffix(path) in (".hdr", ".img", ".nhdr", ".mhd"):
            return digest(
                [file for file in sorted(path.parent.iterdir()) if file.name.startswith(f"{path.stem}.")]
            )
        return digest([path])
    except OSError:
        return None


def _in_the_way(path: Path, why: str) -> MRMotionError:
    return MRMotionError(f"Its output {path} {why}. Choose another folder, or add --overwrite.")
