"""The child process in which Slicer runs corrections, and the messages that the two exchange.

Each message is one line of ASCII JSON. Voxels travel through the pipes too, so that no scan ever lies in
a temporary file. Slicer sends a scan and then ``correct``; the worker sends ``progress``, its scans, and
then ``done`` or ``error``. It stays warm for the next job, and exits at once on ``cancel`` or when its input
closes: Slicer starts it through a launcher, and killing that would leave it running.
"""

import base64
import json
import os
import queue
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from mrmotion.cohort.allocator import keep_freed_memory, return_freed_memory
from mrmotion.errors import MRMotionError
from mrmotion.scans import Scan
from mrmotion.scans.geometry import in_row_order

Message = dict[str, Any]
CHUNK_BYTES = 3 << 18


def encode(message: Message) -> bytes:
    return json.dumps(message).encode("ascii") + b"\n"


def scan_messages(name: str, scan: Scan) -> Iterator[Message]:
    """A scan in pieces, small enough for an event loop to take one between two repaints."""
    yield {"type": "scan", "name": name, "shape": scan.shape, "affine": scan.affine.tolist()}
    data = in_row_order(scan.voxels.T).astype("<f4", copy=False).reshape(-1).view(np.uint8).data
    for start in range(0, len(data), CHUNK_BYTES):
        piece = base64.b64encode(data[start : start + CHUNK_BYTES]).decode("ascii")
        yield {"type": "voxels", "name": name, "start": start, "data": piece}


def receive_scan(message: Message, scans: dict[str, Scan]) -> None:
    """Put one of `scan_messages`' pieces in its place in ``scans``."""
    if message["type"] == "scan":
        voxels = np.empty(message["shape"], "<f4", order="F")
        scans[message["name"]] = Scan(voxels, np.array(message["affine"]))
    else:
        piece = np.frombuffer(base64.b64decode(message["data"]), np.uint8)
        scans[message["name"]].voxels.T.reshape(-1).view(np.uint8)[message["start"] :][: piece.size] = piece


def load_correct() -> Callable[..., Any]:
    import safetensors  # noqa: F401  (here, so that a broken install is told apart from a failed job)
    import torch  # noqa: F401

    from mrmotion.mamoc.correct import correct

    return correct


def main(load: Callable[[], Callable[..., Any]] = load_correct) -> None:
    """Serve jobs with the function that ``load`` returns, until told to stop."""
    # Take the pipes for ourselves. A library's print would spoil a message, and on Windows
    # loading a DLL hangs while another thread waits on the standard input.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: Message) -> None:
        replies.write(encode(message))
        replies.flush()

    inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    try:
        correct = load()
    except Exception as error:
        send(_failure(error, "install"))
        os._exit(1)
    keep_freed_memory()
    while True:
        try:
            _serve(correct, inbox, send)
        except Exception as error:
            send(_failure(error, "internal"))
        return_freed_memory()


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Message]) -> None:
    try:
        for line in requests:
            message = json.loads(line)
            if message["type"] == "cancel":
                break
            inbox.put(message)
    finally:
        os._exit(0)


def _serve(
    correct: Callable[..., Any], inbox: queue.SimpleQueue[Message], send: Callable[[Message], None]
) -> None:
    """One job. Its scans are freed on return, so an idle worker holds none."""
    scans: dict[str, Scan] = {}
    while (message := inbox.get())["type"] != "correct":
        receive_scan(message, scans)

    def progress(fraction: float) -> None:
        send({"type": "progress", "fraction": float(fraction)})

    progress(0)
    result = correct(scans["input"], progress=progress, **message["options"])
    for name in ("corrected", "uncertainty"):
        if (scan := getattr(result, name)) is not None:
            for piece in scan_messages(name, scan):
                send(piece)
    summary = {key: getattr(result, key) for key in ("status", "message", "settings", "description")}
    send({"type": "done", "summary": summary})


def _failure(error: Exception, otherwise: str) -> Message:
    if isinstance(error, MRMotionError):
        return {"type": "error", "cause": "input", "message": str(error)}
    traceback.print_exception(error)
    # torch reports a failed allocation as a plain RuntimeError, in words that vary with the device.
    words = ("out of memory", "can't allocate memory", "not enough memory")
    memory = isinstance(error, MemoryError) or any(each in str(error).lower() for each in words)
    return {
        "type": "error",
        "cause": "memory" if memory else otherwise,
        "message": f"{type(error).__name__}: {error}",
    }
