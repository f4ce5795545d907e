"""The script that PythonSlicer runs: the worker of the core beside it, whatever other copy is installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from mrmotion.cohort.threads import share_cores

    share_cores()
    from mrmotion.worker import main

    main()
