"""The host notices what Slicer would only print, so that the ``app`` fixture can fail the test."""

import pytest

slicer = pytest.importorskip("slicer")


def test_exception_in_a_slot(app):
    import qt

    button = qt.QPushButton()
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    assert "ZeroDivisionError" in app.take_errors()[0]


def test_exception_in_an_observer(app):
    node = slicer.vtkMRMLScriptedModuleNode()
    node.AddObserver("ModifiedEvent", lambda *_: 1 / 0)
    node.Modified()
    assert "ZeroDivisionError" in app.take_errors()[0]


def test_deprecated_call(app):
    slicer.vtkMRMLScalarVolumeDisplayNode().SetWindowLevelLocked(True)
    assert "SetWindowLevelLocked" in app.take_errors()[0]
