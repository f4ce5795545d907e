"""``python -m mrmotion``."""

import sys

from mrmotion.cli import main

if __name__ == "__main__":
    sys.exit(main())
