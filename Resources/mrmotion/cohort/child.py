"""A child process that does one scan after another, so that a crash takes no other scan with it.

Tasks and rows travel as pickles over its standard input and output. It ends when its input closes, as it
does when the parent dies. ``multiprocessing`` would not do: Dask's workers may not use it.
"""

import _thread
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from mrmotion.cohort.start_up import preload
from mrmotion.cohort.task import Row, Task

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import mrmotion; del sys.path[0]; "
    "from mrmotion.cohort.child import serve; serve()"
)


class Child:
    """Started at its first task, and again after a crash. Its libraries use ``threads`` cores."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, task: Task) -> Row:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | dict.fromkeys(_THREAD_LIMITS, str(self._threads)),
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.close()
            return task.failure(
                f"Its worker died (status {process.returncode}), from lack of memory or a damaged file. "
                "Run again, with fewer --jobs if memory is short."
            )

    def close(self) -> None:
        """Stop it, letting it remove any half-written file."""
        if process := self._process:
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def serve() -> None:
    """The child's side."""
    rows = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the rows
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError), os.fdopen(os.dup(0), "rb") as stream:
            while True:
                tasks.put(pickle.load(stream))
        _thread.interrupt_main()
        tasks.put(None)

    with suppress(KeyboardInterrupt, BrokenPipeError):
        preload("mrmotion.cohort.process")
        from mrmotion.cohort.process import process

        threading.Thread(target=listen, daemon=True).start()
        while task := tasks.get():
            pickle.dump(process(task), rows)
            rows.flush()
    os._exit(0)
