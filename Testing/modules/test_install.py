"""First use of Correct, with stand-ins for pip and the PyTorch extension."""

import os
import sys
from subprocess import CalledProcessError
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

slicer = pytest.importorskip("slicer")


class Computer:
    """One on which nothing is installed yet."""

    def __init__(self, ui):
        self.ui, self.installed, self.questions, self.shown = ui, set(), [], []
        self.online = self.consent = True
        self.imported_torch = False

    def confirm(self, text, title):
        assert not self.ui.progressFrame.visible
        self.questions.append(text)
        return self.consent

    def fetch(self, requirements):
        if not self.online:
            raise CalledProcessError(1, "pip")
        self.installed |= {Requirement(each).name for each in requirements}

    def installTorch(self, askConfirmation=False, forceComputationBackend=None, torchVersionRequirement=None):
        assert not askConfirmation
        assert os.environ["PIP_PROGRESS_BAR"] == "raw"
        print("Progress 250 of 1000")
        self.shown.append(
            (self.ui.progressBar.visible, self.ui.progressBar.value, self.ui.correctButton.enabled)
        )
        self.fetch(["torch" + torchVersionRequirement])
        import torch  # noqa: F401  (as the real extension does)

        self.imported_torch = True


@pytest.fixture
def computer(correct, load, monkeypatch):
    load()
    computer = Computer(correct.ui)
    monkeypatch.delenv("PIP_PROGRESS_BAR", raising=False)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    monkeypatch.setitem(sys.modules, "PyTorchUtils", SimpleNamespace(PyTorchUtilsLogic=lambda: computer))
    monkeypatch.setattr(slicer.util, "confirmOkCancelDisplay", computer.confirm)
    monkeypatch.setattr(
        slicer.packaging, "pip_check", lambda text: Requirement(text).name in computer.installed
    )
    monkeypatch.setattr(
        slicer.packaging, "pip_ensure", lambda wanted, *, prompt_install, **_: computer.fetch(wanted)
    )
    monkeypatch.setattr(slicer.packaging, "pip_uninstall", computer.installed.difference_update)
    return computer


def test_asks_once_shows_progress_and_goes_on_to_correct(correct, computer):
    assert correct.run()
    assert correct.run()
    assert len(computer.questions) == 1
    assert computer.shown == [(True, 25, False)]
    assert not computer.imported_torch
    assert "torch" not in sys.modules
    assert "PIP_PROGRESS_BAR" not in os.environ


def test_declining_installs_nothing(correct, computer):
    computer.consent = False
    assert not correct.run()
    assert computer.installed == set()
    assert "Nothing was installed" in correct.ui.messageLabel.text
    assert correct.ui.correctButton.enabled


def test_missing_extension_is_explained_and_not_needed_once_torch_is_there(correct, computer, monkeypatch):
    monkeypatch.delitem(sys.modules, "PyTorchUtils")
    assert not correct.run()
    assert "Extensions Manager" in correct.ui.messageLabel.text
    computer.installed.add("torch")
    assert correct.run()


def test_no_network_gives_offline_instructions(correct, computer):
    computer.online = False
    assert not correct.run()
    assert "no network" in correct.ui.messageLabel.text
    assert "pip install --no-index" in correct.ui.messageLabel.text
    computer.online = True
    assert correct.run()


def test_repair_stops_the_worker_and_installs_afresh(correct, computer, monkeypatch):
    correct.run()
    at_removal = []

    def uninstall(names):
        at_removal.append((set(names) >= computer.installed, correct.processes()))
        computer.installed.clear()

    monkeypatch.setattr(slicer.packaging, "pip_uninstall", uninstall)
    correct.ui.repairButton.click()
    assert at_removal == [(True, [])]
    assert "installed afresh" in correct.ui.messageLabel.text
    assert correct.run()


def test_check_needs_no_install(app, check, computer):
    check.refresh()
    check.ui.checkButton.click()
    assert check.logic.find(check.volume)
    assert computer.questions == []
