"""A whole study: every scan's row and files, then the table and the report."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from mrmotion.cohort.derivatives import start_folder
from mrmotion.cohort.run import run_tasks
from mrmotion.cohort.sites import find_sites
from mrmotion.cohort.sources import Source
from mrmotion.cohort.table import summary, write_summaries
from mrmotion.cohort.task import Row, Settings, Task
from mrmotion.errors import MRMotionError


def run_study(
    sources: Sequence[Source],
    settings: Settings,
    *,
    folder: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Generator[Row, None, None]:
    """Yield each scan's row in order. With a ``folder``, write the derivatives, and resume any earlier run.

    >>> rows = run_study(find_sources(["study"]), Settings("check"), folder=Path("out"))  # doctest: +SKIP
    >>> [row["path"] for row in rows if row.get("verdict") == "poor"]  # doctest: +SKIP
    """
    settings = replace(settings, model=settings.model and str(_absolute(settings.model)))
    if folder is None:
        tasks = [Task(source, _absolute(source.path), settings) for source in sources]
        yield from run_tasks(tasks, jobs=jobs, scheduler=scheduler)
        return

    folder, provenance, sites = _absolute(folder), settings.provenance(), find_sites(sources)
    tasks = [
        Task(source, _absolute(source.path), settings, folder, provenance, overwrite) for source in sources
    ]
    _keep_apart(tasks, folder)
    start_folder(folder, sources[0].root, settings.command, overwrite=overwrite)
    rows = []
    for row, site in zip(run_tasks(tasks, jobs=jobs, scheduler=scheduler), sites, strict=True):
        rows.append(summary(row, site, settings.command))
        yield row

    from mrmotion.report.cohort_page import write_cohort_page

    write_summaries(folder / f"{settings.command}.tsv", rows)
    pictures = [None if row["error"] else task.picture for row, task in zip(rows, tasks, strict=True)]
    write_cohort_page(folder / f"{settings.command}.html", rows, pictures)


def _keep_apart(tasks: Sequence[Task], folder: Path) -> None:
    """Outputs among the inputs could replace one, and would be taken for scans the next time."""
    real = folder.resolve()
    for parent in {task.file if os.path.isdir(task.file) else task.file.parent for task in tasks}:  # noqa: PTH112
        if parent.resolve().is_relative_to(real):
            raise MRMotionError(f"{folder} holds input scans. Give the results a folder of their own.")


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()
