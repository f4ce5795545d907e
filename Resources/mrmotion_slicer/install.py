"""Installing what Correct needs, at first use and with consent. Slicer itself never imports torch."""

import importlib
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from subprocess import CalledProcessError
from typing import Any

import slicer
import slicer.packaging
from slicer.i18n import tr as _

from mrmotion.errors import MRMotionError

TORCH_VERSION = ">=2.2"
PROGRESS_STYLE = "PIP_PROGRESS_BAR"
OTHERS = {"safetensors": ">=0.4", "einops": ">=0.7"}

Progress = Callable[[float], None]


class InstallError(MRMotionError):
    """The packages are missing or broken."""


def missing() -> list[str]:
    """The requirements not met, as far as the packages' metadata tells."""
    importlib.invalidate_caches()
    wanted = [name + version for name, version in {"torch": TORCH_VERSION, **OTHERS}.items()]
    return [requirement for requirement in wanted if not slicer.packaging.pip_check(requirement)]


def ensureInstalled(onProgress: Progress, *, repair: bool = False) -> None:
    """Ask once, then install what is missing or, to ``repair``, everything afresh.

    Once the user has agreed, ``onProgress`` gets the share fetched of the file being downloaded.
    """
    needed = missing()
    if not needed and not repair:
        return
    torchUtils = _torchUtils() if repair or "torch" + TORCH_VERSION in needed else None
    if repair:
        question = _("Remove PyTorch, safetensors and einops from Slicer, and download them again?")
    else:
        question = _("Correct needs these Python packages: {packages}. Download and install them now?")
        question = question.format(packages=", ".join(needed))
    note = _("PyTorch takes a few minutes, and up to 6 GB of disk. No scan leaves this computer.")
    if not slicer.util.confirmOkCancelDisplay(
        f"{question}\n\n{note}" if torchUtils else question, "MRMotion"
    ):
        raise MRMotionError(_("Nothing was installed. Check motion works without these packages."))

    onProgress(0)
    try:
        if repair:
            slicer.packaging.pip_uninstall(["torch", "torchvision", *OTHERS])
        if torchUtils:
            _installTorch(torchUtils, onProgress)
        others = [name + version for name, version in OTHERS.items()]
        slicer.packaging.pip_ensure(others, prompt_install=False, requester="MRMotion", skip_in_testing=False)
    except (CalledProcessError, OSError, RuntimeError, ImportError) as error:
        raise _notInstalled() from error
    if missing():
        raise _notInstalled()


def _torchUtils() -> Any:
    try:
        import PyTorchUtils
    except ModuleNotFoundError as error:
        text = _(
            "Correct gets PyTorch through Slicer's PyTorch extension, which is not installed. Install it "
            "from View > Extensions Manager, restart Slicer, and try again."
        )
        raise InstallError(f"{text}\n\n{_offline()}") from error
    return PyTorchUtils.PyTorchUtilsLogic()


def _installTorch(torchUtils: Any, onProgress: Progress) -> None:
    with ExitStack() as stack:
        if PROGRESS_STYLE not in os.environ:
            os.environ[PROGRESS_STYLE] = "raw"  # Slicer repaints only when pip prints a whole line
            stack.callback(os.environ.pop, PROGRESS_STYLE)
        stack.enter_context(redirect_stdout(_PipOutput(onProgress)))
        sys.meta_path.insert(0, guard := _NoTorch())
        stack.callback(sys.meta_path.remove, guard)
        with suppress(ModuleNotFoundError):
            torchUtils.installTorch(askConfirmation=False, torchVersionRequirement=TORCH_VERSION)


class _NoTorch:
    """The extension ends by importing torch, which has crashed Slicer. This makes that import fail."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "torch":
            raise ModuleNotFoundError(name)


class _PipOutput(io.StringIO):
    """Turns pip's progress lines into calls, and passes the rest on."""

    def __init__(self, onProgress: Progress) -> None:
        super().__init__()
        self._onProgress, self._console = onProgress, sys.stdout

    def write(self, text: str) -> int:
        if counts := re.fullmatch(r"Progress (\d+) of ([1-9]\d*)", text):
            self._onProgress(int(counts[1]) / int(counts[2]))
        elif text.strip():
            print(text, file=self._console)
        return len(text)


def _notInstalled() -> InstallError:
    text = _(
        "The packages could not be installed. The usual causes are no network, a proxy or a full disk; "
        "the Python console has the details. Put that right, and try again."
    )
    return InstallError(f"{text}\n\n{_offline()}")


def _offline() -> str:
    packages = " ".join(["torch", *OTHERS])
    return _(
        "Without a network: on a connected computer with the same system and Slicer, run\n"
        "    PythonSlicer -m pip download -d wheels {packages}\n"
        "Copy the wheels folder here, and run\n"
        "    PythonSlicer -m pip install --no-index --find-links wheels {packages}"
    ).format(packages=packages)
