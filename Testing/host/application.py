"""The application: a scene, its logics, the module panel, and the names that Slicer's Python offers."""

import importlib.metadata
import importlib.util
import os
import shlex
import sys
import traceback
from pathlib import Path
from types import ModuleType, SimpleNamespace

import slicer
import vtk
from packaging.requirements import Requirement
from pydicom import dcmread
from PySide6 import QtCore, QtGui, QtWidgets

from host import pythonqt, scripted, widgets
from host.views import VIEWPORT, LayoutManager

PANEL_WIDTH = 440


class qSlicerApplication(QtCore.QObject):
    """What `slicer.app` offers. Tests use `Application` for the rest."""

    startupCompleted = QtCore.Signal()
    aboutToQuit = QtCore.Signal()
    applicationName = QtCore.Property(str, lambda self: "Slicer")

    def __init__(self, host):
        super().__init__()
        self._host = host

    def applicationLogic(self):
        return self._host.logic

    def layoutManager(self):
        return self._host.layout

    def moduleManager(self):
        return SimpleNamespace(module=self._host.modules.get)

    def coreIOManager(self):
        return SimpleNamespace(loadNodes=self._loadNodes)

    def topLevelWidgets(self):
        return [self._host.window]

    def testingEnabled(self):
        return True

    def processEvents(self):
        pythonqt.application.processEvents()

    def _loadNodes(self, kind, properties, loaded, messages):
        assert kind == "VolumeFile"
        node = slicer.modules.volumes.logic().AddArchetypeVolume(
            properties["fileName"], properties["name"], 0
        )
        if node:
            loaded.AddItem(node)
            self._host.show(node)
        return bool(node)


class qSlicerMainWindow(QtWidgets.QStackedWidget):
    """Only the module panel."""

    def __init__(self, host):
        super().__init__(objectName="qSlicerMainWindow")
        self._host = host
        self.addWidget(QtWidgets.QWidget())
        self.resize(PANEL_WIDTH, VIEWPORT[1])

    def moduleSelector(self):
        return SimpleNamespace(selectModule=self._host.select)


class qSlicerScriptedLoadableModuleWidget(QtWidgets.QWidget):
    isEntered = QtCore.Property(bool, lambda self: self._entered)
    _entered = False

    def self(self):
        return self._widget


class Module:
    """qSlicerScriptedLoadableModule. Its slots refuse a misspelt name, as PythonQt would."""

    __slots__ = (
        *("title", "categories", "dependencies", "contributors", "helpText", "acknowledgementText"),
        *("name", "path", "_source", "_instance", "_representation"),
    )

    def __init__(self, path):
        self.name, self.path, self._representation = path.stem, str(path), None
        spec = importlib.util.spec_from_file_location(self.name, path)
        self._source = sys.modules[self.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self._source)
        self._instance = getattr(self._source, self.name)(self)

    def widgetRepresentation(self):
        if not self._representation:
            self._representation = native = qSlicerScriptedLoadableModuleWidget()
            QtWidgets.QVBoxLayout(native).setContentsMargins(0, 0, 0, 0)
            native._widget = getattr(self._source, self.name + "Widget")(pythonqt.wrap(native))
            native._widget.setup()
        return pythonqt.wrap(self._representation)


class Application:
    """Starts with the modules in ``module_folders``, and keeps its files in ``home``. One for a process."""

    def __init__(self, module_folders, home):
        self.modules, self.current, self.samples, self._errors = {}, None, {}, []
        self._messages = vtk.vtkStringOutputWindow()
        vtk.vtkOutputWindow.SetInstance(self._messages)
        vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_OFF)
        QtCore.qInstallMessageHandler(self._on_qt_message)
        pythonqt.application.setFont(QtGui.QFont("DejaVu Sans", 9))

        QtCore.QSettings.setDefaultFormat(QtCore.QSettings.IniFormat)
        QtCore.QSettings.setPath(QtCore.QSettings.IniFormat, QtCore.QSettings.UserScope, str(home))
        pythonqt.application.setOrganizationName("Slicer")

        self._start_scene(Path(home))
        self._offer_names()
        _install_launcher(Path(home))
        self.layout = LayoutManager(self.logic)
        self.window = qSlicerMainWindow(self)
        self.window.show()
        for folder in module_folders:
            sys.path.append(str(folder))
            for path in sorted(Path(folder).glob("*.py")):  # Slicer takes every one for a module
                self.modules[path.stem] = module = Module(path)
                setattr(slicer.modules, path.stem.lower(), module)
        pythonqt.unwrap(slicer.app).startupCompleted.emit()

    def _start_scene(self, home):
        scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        self.temporary = home / "temporary"
        for folder in (self.temporary, home / "cache", home / "share" / "ColorFiles"):
            folder.mkdir(parents=True)
        self.logic = logic = slicer.vtkSlicerApplicationLogic()
        logic.SetHomeDirectory(str(home))
        logic.SetShareDirectory("share")
        logic.SetTemporaryPath(str(self.temporary))
        logic.SetMRMLScene(scene)
        logic.SetSliceLogics(vtk.vtkCollection())
        logic.SetViewLogics(vtk.vtkCollection())
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
        scene.AddNode(slicer.vtkMRMLCrosshairNode(crosshair_name="default"))

        self._files = slicer.vtkMRMLRemoteIOLogic()
        self._files.SetMRMLScene(scene)
        self._files.GetCacheManager().SetRemoteCacheDirectory(str(home / "cache"))
        self._files.AddDataIOToScene()

        scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_from_hierarchy)

        slicer.modules = SimpleNamespace()
        for name in ("Colors", "Volumes"):
            module_logic = getattr(slicer, f"vtkSlicer{name.replace('Colors', 'Color')}Logic")()
            module_logic.SetMRMLApplicationLogic(logic)
            module_logic.SetMRMLScene(scene)
            logic.SetModuleLogic(name, module_logic)
            setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda kept=module_logic: kept))
        logic.SetColorLogic(slicer.modules.colors.logic())
        logic.GetColorLogic().AddDefaultColorNodes()

        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(logic)
        for name in ("Crosshair", "ScalarBar", "ColorLegend"):
            factory.RegisterDisplayableManager(f"vtkMRML{name}DisplayableManager")

    def _offer_names(self):
        def register_sample(
            *, category, sampleName, uris, fileNames, nodeNames, thumbnailFileName, customDownloader
        ):
            source = SimpleNamespace(uris=[uris], nodeNames=[nodeNames], thumbnailFileName=thumbnailFileName)
            self.samples[sampleName] = SimpleNamespace(source=source, click=lambda: customDownloader(source))

        def offer(name, **members):
            sys.modules[name] = module = ModuleType(name)
            vars(module).update(members)
            return module

        def pip_check(text):
            wanted = Requirement(text)
            return any(
                each.version in wanted.specifier
                for each in importlib.metadata.distributions(name=wanted.name)
            )

        def refuse_pip(*arguments, **options):
            raise AssertionError("the host installs nothing")

        sys.modules["qt"], sys.modules["slicer.ScriptedLoadableModule"] = pythonqt, scripted
        pythonqt.QUiLoader = pythonqt.wrapper_class(widgets.QUiLoader)
        pythonqt.QFileDialog = widgets.QFileDialog
        offer("SampleData", SampleDataLogic=SimpleNamespace(registerCustomSampleDataSource=register_sample))
        offer("slicer.i18n", tr=lambda text: text, translate=lambda context, text: text)
        slicer.packaging = offer(
            "slicer.packaging", pip_check=pip_check, pip_ensure=refuse_pip, pip_uninstall=refuse_pip
        )
        slicer.app = pythonqt.wrap(qSlicerApplication(self))
        slicer.dicomDatabase = SimpleNamespace(isOpen=True, fileForInstance=lambda uid: "")
        slicer.dicomDatabase.instanceValue = _instance_value
        slicer.qSlicerScriptedLoadableModule = Module
        slicer.qSlicerScriptedLoadableModuleWidget = pythonqt.wrapper_class(
            qSlicerScriptedLoadableModuleWidget
        )
        del slicer.util.LazyImport  # newer than Slicer 5.12.3

    def select(self, name):
        """Switch module. A name that is not ours stands for any other module of Slicer's."""
        if self.current:
            self.current._entered = False
            getattr(self.current._widget, "exit", lambda: None)()
        self.current = (
            pythonqt.unwrap(self.modules[name].widgetRepresentation()) if name in self.modules else None
        )
        if self.current:
            self.window.setCurrentIndex(self.window.addWidget(self.current))
            self.current._entered = True
            self.current._widget.enter()

    def show(self, volume):
        """What Slicer does with a volume that has just been loaded."""
        selection = self.logic.GetSelectionNode()
        selection.SetActiveVolumeID(volume.GetID())
        self.logic.PropagateVolumeSelection()

    def panel(self, name):
        return self.modules[name].widgetRepresentation().self()

    def view(self, name):
        return self.layout._views[name]

    def settle(self):
        for _ in range(4):
            pythonqt.application.processEvents()

    def record_exception(self, kind, error, trace):
        """Make this ``sys.excepthook``: Qt and VTK hand it an exception in a callback, and carry on."""
        self._errors.append("".join(traceback.format_exception(error)))

    def _on_qt_message(self, kind, context, text):
        if "This plugin does not support" not in text:  # of drawing off screen
            self._errors.append(text)

    def take_errors(self):
        """Exceptions in callbacks, and Qt's and VTK's errors and warnings, since the last call."""
        errors, self._errors = self._errors, []
        if text := self._messages.GetOutput():
            errors.append(text)
            self._messages = vtk.vtkStringOutputWindow()
            vtk.vtkOutputWindow.SetInstance(self._messages)
        return errors

    def quit(self):
        pythonqt.unwrap(slicer.app).aboutToQuit.emit()
        for module in self.modules.values():
            if module._representation:
                module._representation._widget.cleanup()


def _instance_value(uid, tag):
    file = slicer.dicomDatabase.fileForInstance(uid)
    element = dcmread(file).get(int(tag.replace(",", ""), 16)) if file else None
    return str(element.value) if element else ""


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_from_hierarchy(scene, event, node):
    """What the Subject Hierarchy module does in Slicer."""
    if not scene.IsClosing() and node.IsA("vtkMRMLVolumeNode"):
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)


def _install_launcher(home):
    """PythonSlicer starts the interpreter as its child, so killing the one leaves the other."""
    launcher = home / "bin" / "PythonSlicer"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"
