"""Preparing data sets, step by step. A scan that fails a step is named and left out of the next."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.preprocessing import Preprocessing
from mrmotion.scans.geometry import orient_like
from mrmotion.scans.io import save_scan
from mrmotion.scans.registration import align_rigidly
from mrmotion.training.catalogue import Entry, files_of, still_scans, warn
from mrmotion.training.preparation.folder import Folder
from mrmotion.training.preparation.listing import dataset_of
from mrmotion.training.preparation.scan_steps import conformed
from mrmotion.training.preparation.split import split_people
from mrmotion.training.preparation.warping import Templates


@dataclass(frozen=True)
class Settings:
    """The split; and how many training people make a data set's template, in how many rounds."""

    seed: int
    test_percent: int
    template_people: int
    template_rounds: int


def prepare(
    entries: Sequence[Entry],
    output: Path,
    preprocessing: Preprocessing,
    settings: Settings,
    *,
    missing: Sequence[str] = (),
    jobs: int = 1,
) -> str:
    """Fill the folder ``output``, going on from what is there, and say what it now holds."""
    folder = Folder(output, preprocessing, asdict(settings))
    steps = _Steps(entries, jobs, dict.fromkeys(missing, "It was not found."))
    placed = {entry: folder.placed(entry, final=not preprocessing.warp) for entry in entries}
    done = steps.run(
        "reading", {(to,): partial(_read, folder, e, to, preprocessing) for e, to in placed.items()}
    )

    people = [entry.person for entry in done]
    folder.split = split_people(
        people, seed=settings.seed, test_percent=settings.test_percent, earlier=folder.split
    )
    folder.save_record()
    if done:
        done = _warp(folder, done, settings, steps) if preprocessing.warp else _align(folder, done, steps)
    folder.write_tables(done, steps.skipped)
    if not done:
        raise MRMotionError(f"No scan could be prepared. The causes are in {output / 'skipped.tsv'}.")

    sides = [folder.split[person] for person in {entry.person for entry in done}]
    return (
        f"Prepared in {output}. Scans: {len(done)}. Pairs: {len(still_scans(done))}. "
        f"People: {sides.count('train')} to train on, {sides.count('test')} to test on."
        + f" Skipped: {len(steps.skipped)}, listed in skipped.tsv."
        * bool(steps.skipped)
    )


class _Steps:
    """Runs tasks, and keeps the cause of each failure under the scan's original path."""

    def __init__(self, entries: Sequence[Entry], jobs: int, skipped: dict[str, str]) -> None:
        self._paths = {entry.name: str(entry.path) for entry in entries}
        self._jobs, self.skipped = jobs, skipped

    def run(self, title: str, tasks: Mapping[tuple[Entry, ...], Callable[[], None]]) -> list[Entry]:
        """The entries whose task succeeded."""
        causes = Parallel(self._jobs, return_as="generator")(map(delayed(_attempt), tasks.values()))
        done: list[Entry] = []
        for cause, entries in zip(tqdm(causes, title, len(tasks), disable=None), tasks, strict=True):
            done += () if cause else entries
            for path in (self._paths[entry.name] for entry in entries if cause):
                self.skipped[path] = cause.removeprefix(f"{path}: ")
                warn(f"Skipping {path}: {self.skipped[path]}")
        return done


def _attempt(task: Callable[[], None]) -> str:
    try:
        task()
    except MRMotionError as error:
        if str(error).startswith("Cannot write"):  # a full disk is no fault of the scan
            raise
        return str(error)
    return ""


def _read(folder: Folder, entry: Entry, target: Entry, preprocessing: Preprocessing) -> None:
    def make() -> None:
        for scan, path in zip(conformed(entry.head(), preprocessing), files_of(target), strict=True):
            save_scan(scan, path)

    if not entry.path.exists():
        raise MRMotionError("It is a link to nothing. In a DataLad data set, run `datalad get`.")
    folder.once(files_of(target), files_of(entry), make)


def _align(folder: Folder, entries: Sequence[Entry], steps: _Steps) -> list[Entry]:
    stills = still_scans(entries)
    paired = {
        replace(moved, aligned_still=folder.path / "stills" / f"{moved.name}.nii.gz"): still
        for moved, still in stills.items()
    }
    aligned = steps.run(
        "aligning", {(moved,): partial(_lay_on, folder, moved, still) for moved, still in paired.items()}
    )
    return sorted(
        [*(entry for entry in entries if entry not in stills), *aligned], key=lambda entry: entry.name
    )


def _lay_on(folder: Folder, moved: Entry, still: Entry) -> None:
    target = moved.aligned_still
    assert target

    def make() -> None:
        head = moved.head()
        save_scan(orient_like(align_rigidly(still.head().scan, head.scan, head.mask), head.source), target)

    folder.once([target], [moved.path, still.path], make)


def _warp(folder: Folder, entries: Sequence[Entry], settings: Settings, steps: _Steps) -> list[Entry]:
    people: dict[str, list[Entry]] = defaultdict(list)
    samples: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.moved, entry.score, entry.name)):
        people[entry.person].append(entry)
    trained_on = [
        people[person][0] for person, side in folder.split.items() if side == "train" and person in people
    ]
    for entry in sorted(trained_on, key=lambda entry: entry.moved):
        if len(sample := samples[dataset_of(entry.name)]) < settings.template_people:
            sample.append(entry)
    if not samples:
        raise MRMotionError("Nobody is left to build a template from. Lower --test, in a new folder.")
    templates = Templates(folder, dict(sorted(samples.items())), settings.template_rounds)
    warped = steps.run(
        "registering", {tuple(scans): partial(templates.warp, scans) for scans in people.values()}
    )
    final = sorted(map(folder.placed, warped), key=lambda entry: entry.name)
    stills = still_scans(final)
    return [replace(entry, aligned_still=stills[entry].path) if entry in stills else entry for entry in final]
