"""Running tasks on this machine's cores, or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from mrmotion.cohort.child import Child
from mrmotion.cohort.task import Row, Settings, Task
from mrmotion.errors import MRMotionError

_BYTES_A_JOB = {"check": 1e9, "correct": 3e9}
_TASKS_AHEAD = 2048
_on_this_thread = threading.local()


def run_tasks(
    tasks: Sequence[Task], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Row]:
    """One row for each task, in order. ``scheduler`` is a Dask scheduler's address or scheduler file."""
    if scheduler:
        return _on_cluster(tasks, scheduler)
    if len(tasks) == 1:  # nothing to protect from a crash, and no time to lose in starting a child
        from mrmotion.cohort.process import process

        return (process(task) for task in tasks)
    return _on_this_machine(tasks, min(jobs or default_jobs(tasks[0].settings), len(tasks)))


def default_jobs(settings: Settings) -> int:
    """A job a core, as far as memory allows; but one for a GPU."""
    if settings.command == "correct" and settings.device != "cpu":
        import torch

        if settings.device or torch.cuda.is_available() or torch.backends.mps.is_available():
            return 1
    return max(int(min(_cores(), _memory() // _BYTES_A_JOB[settings.command])), 1)


def _on_this_machine(tasks: Sequence[Task], jobs: int) -> Iterator[Row]:
    children = [Child(max(_cores() // jobs, 1)) for _ in range(jobs)]
    idle: SimpleQueue[Child] = SimpleQueue()
    for child in children:
        idle.put(child)

    def run(task: Task) -> Row:
        child = idle.get()
        try:
            return child.run(task)
        finally:
            idle.put(child)

    executor = ThreadPoolExecutor(jobs)
    try:
        for _, future in _ahead(tasks, lambda task: executor.submit(run, task)):
            yield future.result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.close()


def _on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[Row]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise MRMotionError(
            '--scheduler needs Dask. From the source folder: pip install ".[cluster]"'
        ) from error
    try:
        client = (
            Client(scheduler_file=scheduler) if Path(scheduler).is_file() else Client(scheduler, timeout=15)
        )
    except (OSError, TypeError, ValueError) as error:  # Dask raises TypeError for TLS with no certificate
        raise MRMotionError(
            f"Cannot reach a Dask scheduler at {scheduler}. Check that it is running and, if it uses TLS, "
            "that Dask's configuration names its certificate."
        ) from error
    with client:
        for task, future in _ahead(tasks, lambda task: client.submit(_on_worker, task, pure=False)):
            try:
                yield future.result()
            except KilledWorker:
                yield task.failure(
                    "Each Dask worker that took it died. Give them more memory, and run again."
                )
            except Exception as error:
                raise MRMotionError(
                    f"The cluster failed ({error}). Check that the scheduler is running and that its workers "
                    "have this version of mrmotion, then run again to resume."
                ) from error


def _on_worker(task: Task) -> Row:
    if not hasattr(_on_this_thread, "child"):
        _on_this_thread.child = Child(threads=1)
    return _on_this_thread.child.run(task)


def _ahead(tasks: Iterable[Task], submit: Callable[[Task], Any]) -> Iterator[tuple[Task, Any]]:
    """Each task with its future, in order, submitting only so far ahead that memory stays flat."""
    waiting: deque[tuple[Task, Any]] = deque()
    for task in tasks:
        waiting.append((task, submit(task)))
        if len(waiting) > _TASKS_AHEAD:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _memory() -> float:
    """The machine's bytes, or fewer under a container's or a SLURM job's limit."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_MEM_PER_NODE"]) * 2**20 or float("inf"))
    with suppress(KeyError, ValueError):
        megabytes = int(os.environ["SLURM_MEM_PER_CPU"]) * int(os.environ["SLURM_CPUS_ON_NODE"])
        limits.append(megabytes * 2**20 or float("inf"))
    return min(min(limits), 1e15)
