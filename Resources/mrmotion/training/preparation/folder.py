"""A prepared folder: its record, its tables, and files that are made only once."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.scans.files import atomic_write, files_under
from mrmotion.scans.io import load_scan
from mrmotion.tables import write_table
from mrmotion.training.cache import place
from mrmotion.training.catalogue import Entry

FORMAT_VERSION = 1
RECORD, TEMPLATE = "prepare.json", "template.nii.gz"
COLUMNS = ("path", "rating", "person", "site", "brain_mask", "aligned_still")


def read_preprocessing(table: Path) -> Preprocessing:
    """What was done to a table's scans: nothing, unless it lies in a prepared folder."""
    folder = table.parent
    if not (folder / RECORD).exists():
        return Preprocessing()
    done = _read_record(folder)["preprocessing"]
    return replace(done, template=load_scan(folder / TEMPLATE).voxels) if done.warp else done


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if record["version"] > FORMAT_VERSION:
            raise MRMotionError(f"{folder} was prepared by a newer MRMotion. Update MRMotion to use it.")
        return {
            "preprocessing": Preprocessing(**record["preprocessing"]),
            "settings": dict(record["settings"]),
            "split": dict(record["split"]),
        }
    except (KeyError, TypeError, ValueError) as error:
        raise MRMotionError(
            f"{folder / RECORD} is damaged. Prepare the scans again, in a new folder."
        ) from error


class Folder:
    """Opens a new or empty folder, or one that was begun in the same way. ``split`` is the people's sides."""

    def __init__(self, path: Path, preprocessing: Preprocessing, settings: Mapping[str, int]) -> None:
        self.path, self.work = path, path / "work"
        self._record = {"version": FORMAT_VERSION, "preprocessing": preprocessing.steps, "settings": settings}
        self.split: dict[str, str] = {}
        if (path / RECORD).exists():
            record = _read_record(path)
            before, now = (
                record["preprocessing"].steps | record["settings"],
                {**preprocessing.steps, **settings},
            )
            if changed := [f"{key} {before.get(key)}" for key in now if before.get(key) != now[key]]:
                raise MRMotionError(
                    f"{path} was prepared with {', '.join(changed)}. Use the same, or a new folder."
                )
            self.split = record["split"]
        elif path.is_file() or files_under(path):
            raise MRMotionError(f"{path} already holds something. Give a new or empty folder.")
        self.save_record()

    def save_record(self) -> None:
        with atomic_write(self.path / RECORD) as partial:
            partial.write_text(json.dumps(self._record | {"split": self.split}, indent=1) + "\n")

    def placed(self, entry: Entry, *, final: bool = True) -> Entry:
        """Where a scan and its mask go."""
        home, name = self.path if final else self.work, f"{entry.name}.nii.gz"
        return replace(
            entry, path=home / "scans" / name, brain_mask=home / "masks" / name, aligned_still=None
        )

    def once(self, outputs: Sequence[Path], inputs: Sequence[Path], make: Callable[[], None]) -> None:
        """Call ``make``, unless the outputs are there and came from the inputs as they now are."""
        stamp = ascii([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in inputs])
        mark = place(self.work / "done", str(outputs[0].relative_to(self.path))).with_suffix(".txt")
        if all(path.exists() for path in [mark, *outputs]) and mark.read_text() == stamp:
            return
        mark.unlink(missing_ok=True)
        make()
        with atomic_write(mark) as partial:
            partial.write_text(stamp)

    def write_tables(self, entries: Sequence[Entry], skipped: Mapping[str, str]) -> None:
        for part in ("scans", "train", "test"):
            chosen = [entry for entry in entries if part in ("scans", self.split[entry.person])]
            write_table(self.path / f"{part}.tsv", COLUMNS, [self._row(entry) for entry in chosen])
        rows = [{"scan": scan, "cause": cause} for scan, cause in skipped.items()]
        write_table(self.path / "skipped.tsv", ("scan", "cause"), rows)

    def _row(self, entry: Entry) -> dict[str, object]:
        row = vars(entry) | {"rating": entry.score}
        return {
            key: value.relative_to(self.path).as_posix() if isinstance(value, Path) else value
            for key, value in row.items()
        }
