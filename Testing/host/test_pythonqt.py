"""The host's `qt` against answers recorded from real PythonQt on Qt 5.15."""

import functools
import gc
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("PySide6")
from host import pythonqt as qt


def after(widget, action, read):
    """Do ``action`` to the widget, and read one of its Qt properties."""
    action(widget)
    return widget.property(read)


def assigning(name, value):
    return lambda widget: setattr(widget, name, value)


def combo(data="x"):
    box = qt.QComboBox()
    box.addItem("a", data)
    box.addItem("b")
    return box


def heard(make_slot, signature=None):
    """What a slot records of a click."""
    log, button = [], qt.QPushButton()
    if signature:
        button.connect(signature, make_slot(log))
    else:
        button.clicked.connect(make_slot(log))
    gc.collect()
    button.click()
    return log


def emitted(sender, signal, action):
    log = []
    getattr(sender, signal).connect(lambda *arguments: log.append(arguments))
    action(sender)
    return log


class Listener:
    def __init__(self, log):
        self.log = log

    def hear(self):
        self.log.append(1)


class Mine(qt.QWidget):
    pass


def own_attribute(name):
    widget = Mine()
    setattr(widget, name, "big")
    return getattr(widget, name)


def family():
    parent = qt.QWidget()
    parent.setObjectName("parent")
    parent.setProperty("Extra", "x")
    qt.QLabel("k", parent).setObjectName("child")
    return parent


def fired_once():
    log = []
    qt.QTimer.singleShot(0, lambda: log.append(1))
    time.sleep(0.02)
    qt.QApplication.processEvents()
    return log


def run_to_end(process):
    process.start("true", [])
    process.waitForFinished(3000)


SAME = {
    "property": (lambda: qt.QLabel("a").text, "a"),
    "property called": (lambda: qt.QLabel("a").text(), TypeError),
    "currentIndex called": (lambda: combo().currentIndex(), TypeError),
    "count of a combo": (lambda: qt.QComboBox().count, 0),
    "currentData": (lambda: combo().currentData, "x"),
    "currentData called": (lambda: combo().currentData(), TypeError),
    "width called": (lambda: qt.QWidget().width(), TypeError),
    "rowCount called": (lambda: qt.QTableWidget(2, 2).rowCount(), TypeError),
    "interval called": (lambda: qt.QTimer().interval(), TypeError),
    "wasCanceled called": (lambda: qt.QProgressDialog().wasCanceled(), TypeError),
    "singleShot of a timer": (lambda: qt.QTimer().singleShot, False),
    "count of a layout": (lambda: qt.QVBoxLayout().count(), 0),
    "text of an item": (lambda: qt.QTableWidgetItem("a").text(), "a"),
    "isChecked": (lambda: qt.QCheckBox().isChecked(), False),
    "isEnabled": (lambda: qt.QWidget().isEnabled(), True),
    "setter": (lambda: after(qt.QLabel(), lambda label: label.setText("b"), "text"), "b"),
    "assignment": (lambda: after(qt.QLabel(), assigning("text", "b"), "text"), "b"),
    "False for a flag": (lambda: after(qt.QLabel(), assigning("enabled", False), "enabled"), False),
    "None for a flag": (lambda: after(qt.QLabel(), assigning("enabled", None), "enabled"), False),
    "object for a flag": (lambda: after(qt.QLabel(), assigning("enabled", object()), "enabled"), True),
    "read-only property": (lambda: setattr(combo(), "count", 3), AttributeError),
    "misspelt property": (lambda: setattr(qt.QLabel(), "txet", "b"), AttributeError),
    "subclass's attribute": (lambda: own_attribute("mine"), "big"),
    "subclass's attribute named as a property": (lambda: own_attribute("size"), AttributeError),
    "name": (lambda: family().name, "parent"),
    "className": (lambda: qt.QLabel().className(), "QLabel"),
    "child by name": (lambda: family().child.text, "k"),
    "dynamic property": (lambda: family().Extra, "x"),
    "constructor's keyword": (lambda: qt.QLabel(text="a"), ValueError),
    "method's keyword": (lambda: combo().addItem("a", userData=1), ValueError),
    "typed setting": (lambda: qt.QSettings().value("k", False, type=bool), ValueError),
    "signature": (lambda: heard(lambda log: lambda on: log.append(on), "clicked(bool)"), [False]),
    "empty signature": (lambda: heard(lambda log: lambda *every: log.append(every), "clicked()"), [()]),
    "signature, short slot": (lambda: heard(lambda log: lambda: log.append(1), "clicked(bool)"), [1]),
    "signal, short slot": (lambda: heard(lambda log: lambda: log.append(1)), [1]),
    "signal, any arguments": (lambda: heard(lambda log: lambda *every: log.append(every)), [(False,)]),
    "slot's default": (lambda: heard(lambda log: lambda key="mine": log.append(key)), [False]),
    "slot keeps its owner": (lambda: heard(lambda log: Listener(log).hear), [1]),
    "combo's overloads": (
        lambda: emitted(combo(), "currentIndexChanged", assigning("currentIndex", 1)),
        [(1,)],
    ),
    "spin box's overloads": (lambda: emitted(qt.QSpinBox(), "valueChanged", assigning("value", 1)), [(1,)]),
    "indexed signal": (lambda: combo().activated[int], TypeError),
    "scoped enum": (lambda: qt.Qt.AlignmentFlag.AlignLeft is not None, True),
    "enum as a number": (lambda: qt.Qt.Checked == 2, True),
    "enum as a truth": (lambda: bool(qt.Qt.Unchecked), False),
    "enum's value": (lambda: qt.Qt.Checked.value, AttributeError),
    "both execs": (lambda: (hasattr(qt.QDialog(), "exec"), hasattr(qt.QDialog(), "exec_")), (True, True)),
    "float for an int": (lambda: after(qt.QProgressBar(), lambda bar: bar.setValue(3.7), "value"), 3),
    "NumPy int": (lambda: after(qt.QProgressBar(), lambda bar: bar.setValue(np.int64(3)), "value"), 3),
    "NumPy float": (
        lambda: after(qt.QDoubleSpinBox(), lambda box: box.setValue(np.float32(3)), "value"),
        3.0,
    ),
    "Path in a constructor": (lambda: qt.QFileInfo(Path("/a")).fileName(), "a"),
    "Path as text": (lambda: after(qt.QLineEdit(), lambda edit: edit.setText(Path("/a")), "text"), "/a"),
    "Path in a list": (
        lambda: after(qt.QComboBox(), lambda box: box.addItems([Path("/a")]), "currentText"),
        "/a",
    ),
    "list returned": (lambda: isinstance(qt.QDir("/").entryList(), tuple), True),
    "list in a variant": (lambda: combo([1, 2]).itemData(0), (1, 2)),
    "data of a byte array": (lambda: qt.QByteArray(b"ab").data(), b"ab"),
    "bytes of a byte array": (lambda: bytes(qt.QByteArray(b"ab")), TypeError),
    "null icon": (lambda: bool(qt.QIcon()), False),
    "state of a process": (lambda: qt.QProcess().state() == qt.QProcess.NotRunning, True),
    "short finished": (lambda: qt.QProcess().connect("finished(int)", lambda code: 0), True),
    "long finished": (
        lambda: qt.QProcess().connect("finished(int,QProcess::ExitStatus)", lambda a, b: 0),
        True,
    ),
    "static singleShot": (fired_once, [1]),
    "Qt 6 signal": (lambda: qt.QCheckBox().checkStateChanged, AttributeError),
    "Qt 6 method": (lambda: qt.QProcess().startCommand, AttributeError),
}

# PythonQt accepts these. The first two then silently do nothing, and the rest are best avoided.
REFUSED = {
    "misspelt signal": lambda: qt.QPushButton().connect("clikced()", lambda: 0),
    "partial as a slot": lambda: heard(lambda log: functools.partial(log.append, "k")),
    "signal of one's own": lambda: qt.Signal(int),
    "finished without a signature": lambda: emitted(qt.QProcess(), "finished", run_to_end),
    "number for an enum": lambda: qt.QCheckBox().setCheckState(2),
    "NumPy bool": lambda: qt.QCheckBox().setChecked(np.bool_(True)),
    "number as text": lambda: qt.QLabel().setText(3),
    "Qt 5 only": lambda: qt.QRegExp,
}


@pytest.mark.parametrize("name", SAME)
def test_answers_as_pythonqt_does(name):
    probe, answer = SAME[name]
    if isinstance(answer, type):
        with pytest.raises(answer):
            probe()
    else:
        assert repr(probe()) == repr(answer)


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_what_it_cannot_imitate(name):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        REFUSED[name]()


def test_exception_in_a_slot_goes_to_the_hook_and_not_the_caller(monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: seen.append(kind))
    heard(lambda log: lambda: 1 / 0)
    assert seen == [ZeroDivisionError]
