"""What is to be done to one scan, and where its files go."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mrmotion import __version__
from mrmotion.cohort.sources import Source, with_entity
from mrmotion.errors import MRMotionError

Row = dict[str, Any]
"""One scan's result: ``path``, then either the check's keys or ``error``."""

_MODELS = Path(__file__).parents[1] / "models"


@dataclass(frozen=True)
class Settings:
    """The options that decide a result. ``maps`` and ``dicom`` ask for those outputs."""

    command: Literal["check", "correct"]
    model: str | None = None
    force: bool = False
    maps: bool = False
    passes: int | None = None
    keep: float | None = None
    device: str | None = None
    always: bool = False
    only_poor: bool = False
    dicom: bool = False

    def provenance(self) -> dict[str, Any]:
        """These settings, with each model known by its content and not its name."""
        shipped = [path for path in sorted(_MODELS.iterdir()) if path.is_file()]
        if self.command == "check":  # which a new correction model leaves as it was
            shipped = [path for path in shipped if not path.name.startswith("mamoc")]
        try:
            model = digest([Path(self.model)]) if self.model else None
        except OSError as error:
            raise MRMotionError(
                f"Cannot read the model {self.model}: {error.strerror}. Check the path."
            ) from error
        return {**vars(self), "model": model, "shipped_models": digest(shipped), "mrmotion": __version__}


@dataclass(frozen=True)
class Task:
    """``file`` and ``folder`` are absolute, since a cluster's workers start elsewhere."""

    source: Source
    file: Path
    settings: Settings
    folder: Path | None = None
    provenance: dict[str, Any] | None = None
    overwrite: bool = False

    @property
    def record(self) -> Path:
        return self._output(self.settings.command, "qc", ".json")

    @property
    def picture(self) -> Path:
        return self._output(self.settings.command, "qc", ".webp")

    @property
    def motion_map(self) -> Path:
        return self._output(self.settings.command, "motion", ".nii.gz")

    @property
    def corrected(self) -> Path:
        return self._output("mamoc", None, ".nii.gz")

    @property
    def sidecar(self) -> Path:
        return self._output("mamoc", None, ".json")

    @property
    def series(self) -> Path:
        return self._output("mamoc", "dicom", "")

    def failure(self, message: str) -> Row:
        """The row of a scan that failed, whose message names it as the user did."""
        path = self.source.path
        return {"path": path, "error": f"{path}: {message.removeprefix(f'{self.file}: ')}"}

    def _output(self, description: str, suffix: str | None, ending: str) -> Path:
        assert self.folder is not None
        name = self.source.name
        return self.folder / name.parent / (with_entity(name.name, "desc", description, suffix) + ending)


def digest(files: list[Path]) -> str:
    """The SHA-256 of the files' bytes, one after another."""
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: total)
    return total.hexdigest()
