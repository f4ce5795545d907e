"""The packages that a fresh Slicer 5.12 has, as far as we may want them."""

import sys

SLICER = {"ctk", "qt", "SampleData", "slicer", "vtk", "vtkmodules"}
BUNDLED = {"highdicom", "numpy", "packaging", "PIL", "pydicom", "scipy", "SimpleITK"}
OURS = {"DHoGMSlicer", "DHoGMSlicerLib", "MAMOCSlicer", "MAMOCSlicerLib", "mrmotion", "mrmotion_slicer"}
AVAILABLE = SLICER | BUNDLED | OURS | sys.stdlib_module_names


class OnlyShipped:
    """First in ``sys.meta_path``, this makes every other package look uninstalled."""

    def find_spec(self, name, path, target=None):
        if path is None and name not in AVAILABLE and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"Slicer does not ship {name}", name=name)
