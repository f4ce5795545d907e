"""Slicer's real slice pipeline, drawn off screen, and a layout manager that places it."""

from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from host import pythonqt, widgets

VIEWPORT = (1020, 760)
BAR = 22


class SliceView:
    def __init__(self, application_logic, node):
        self.node = node
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application_logic)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.logic.SetSliceNode(node)
        application_logic.GetSliceLogics().AddItem(self.logic)
        self.bar = pythonqt.wrap(widgets.qMRMLSliceControllerWidget())

        renderer, self._mapper, self._actor = vtk.vtkRenderer(), vtk.vtkImageMapper(), vtk.vtkActor2D()
        self._mapper.SetColorWindow(255)
        self._mapper.SetColorLevel(127.5)
        self._actor.SetMapper(self._mapper)
        self._actor.GetProperty().SetDisplayLocationToBackground()
        renderer.AddViewProp(self._actor)
        self._window = vtk.vtkRenderWindow(off_screen_rendering=True, multi_samples=0, number_of_layers=2)
        self._window.AddRenderer(renderer)

        self._input = vtk.vtkGenericRenderWindowInteractor(render_window=self._window, enable_render=False)
        self._input.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self._input.Initialize()
        self._managers = slicer.vtkMRMLDisplayableManagerGroup()
        self._managers.Initialize(slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(), renderer)
        self._managers.SetMRMLDisplayableNode(node)
        self._style = slicer.vtkMRMLSliceViewInteractorStyle()
        self._style.SetSliceLogic(self.logic)
        self._style.SetDisplayableManagers(self._managers)
        self._style.SetInteractor(self._input)

    @property
    def layers(self):
        return self.logic.GetSliceCompositeNode()

    def place(self, box):
        size = box[2], box[3] - BAR
        self._window.SetSize(*size)
        self.logic.ResizeSliceNode(*size)

    def scroll(self, clicks):
        self._input.SetEventInformation(100, 100)
        for _ in range(clicks):
            self._input.MouseWheelForwardEvent()

    def drag(self, button, right, up):
        """Drag with the "Middle" button to pan, or the "Right" one to zoom."""
        for event, step in [(f"{button}ButtonPress", 0), ("MouseMove", 1), (f"{button}ButtonRelease", 1)]:
            self._input.SetEventInformation(100 + step * right, 100 + step * up)
            getattr(self._input, event + "Event")()

    def pixels(self):
        connection = self.logic.GetImageDataConnection()
        self._actor.SetVisibility(connection is not None)
        self._mapper.SetInputConnection(connection)
        self._window.Render()
        capture = vtk.vtkWindowToImageFilter(input=self._window, read_front_buffer=False)
        capture.Update()
        width, height = self._window.GetSize()
        return np.flipud(
            vtk_to_numpy(capture.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)
        ).copy()


class LayoutManager:
    """qSlicerLayoutManager. It leaves the room of 3D, plot and table views empty."""

    def __init__(self, application_logic):
        self._application_logic = application_logic
        self._views = {}
        self._logic = slicer.vtkMRMLLayoutLogic()
        self._logic.SetMRMLScene(slicer.mrmlScene)
        self._logic.GetLayoutNode().AddObserver(vtk.vtkCommand.ModifiedEvent, self._arrange)
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndBatchProcessEvent, self._arrange)
        self.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)

    @property
    def layout(self):
        return self._logic.GetLayoutNode().GetViewArrangement()

    def setLayout(self, layout):
        self._logic.GetLayoutNode().SetViewArrangement(layout)

    def layoutLogic(self):
        return self._logic

    def sliceViewNames(self):
        return tuple(self._views)

    def sliceWidget(self, name):
        return SimpleNamespace(sliceController=lambda: self._views[name].bar)

    def _arrange(self, *_):
        description = self._logic.GetLayoutNode().GetCurrentLayoutDescription()
        if description and not slicer.mrmlScene.IsBatchProcessing():
            boxes = dict(_boxes(ElementTree.fromstring(description), (0, 0, *VIEWPORT)))
            for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
                name = node.GetLayoutName()
                if name not in self._views:
                    self._views[name] = SliceView(self._application_logic, node)
                node.SetMappedInLayout(name in boxes)
                if name in boxes:
                    self._views[name].place(boxes[name])


def _boxes(element, box):
    """Each slice view's name, with its left, top, width and height."""
    if element.tag == "view" and element.get("class") == "vtkMRMLSliceNode":
        yield element.get("singletontag"), box
    elif element.tag in ("layout", "item"):
        along = int(element.get("type") == "vertical")
        for index, child in enumerate(element):
            part = list(box)
            part[2 + along] //= len(element)
            part[along] += index * part[2 + along]
            yield from _boxes(child, tuple(part))
