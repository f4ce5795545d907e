"""The packages that a fresh Slicer 5.12 has, as far as we may want them."""

import sys
from importlib.machinery import PathFinder

SLICER = {"ctk", "qt", "SampleData", "slicer", "vtk", "vtkmodules"}
BUNDLED = {"highdicom", "numpy", "packaging", "PIL", "pydicom", "scipy", "SimpleITK"}
OURS = {"DHoGMSlicer", "DHoGMSlicerLib", "MAMOCSlicer", "MAMOCSlicerLib", "mrmotion", "mrmotion_slicer"}
AVAILABLE = SLICER | BUNDLED | OURS | sys.stdlib_module_names


class OnlyShipped(PathFinder):
    """In place of Python's own finder, this makes every other package look uninstalled."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is not None or name in AVAILABLE or name.startswith("_sysconfigdata"):
            return super().find_spec(name, path, target)
        return None
