#!/usr/bin/env bash
# Run one module's self-test in a real Slicer, from the checkout's root:
#   Testing/in_slicer.sh /path/to/Slicer DHoGMSlicer
set -euo pipefail

# With --testing, Slicer exits once the code has run, and fails if it raised.
"$1" --no-splash --testing \
  --additional-module-paths "$PWD/DHoGMSlicer" "$PWD/MAMOCSlicer" \
  --python-code "import slicer.testing; slicer.testing.runUnitTest([], '$2')"
