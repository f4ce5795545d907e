"""A stand-in for the Slicer application, around Slicer's real scene and slice views (`slicer-core`).

`host.application.Application` starts it. It draws off screen, and needs no display.
"""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
