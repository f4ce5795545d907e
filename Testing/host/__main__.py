"""Run the self-tests of the modules in the given folders, with only the packages that Slicer ships.

PYTHONPATH=Testing python -m host DHoGMSlicer MAMOCSlicer
"""

import sys
import tempfile
import unittest
from importlib.machinery import PathFinder
from pathlib import Path

from host.application import Application
from host.shipped import OnlyShipped


def main(folders):
    sys.meta_path[sys.meta_path.index(PathFinder)] = OnlyShipped
    with tempfile.TemporaryDirectory() as home:
        app = Application([Path(folder).resolve() for folder in folders], home)
        sys.excepthook = app.record_exception
        try:
            tests = unittest.defaultTestLoader.loadTestsFromNames(app.modules)
            result = unittest.TextTestRunner(verbosity=2).run(tests)
        finally:
            app.quit()
            sys.excepthook = sys.__excepthook__
    errors = app.take_errors()
    print(*errors, sep="\n", file=sys.stderr)
    return 0 if result.testsRun and result.wasSuccessful() and not errors else 1


sys.exit(main(sys.argv[1:]))
