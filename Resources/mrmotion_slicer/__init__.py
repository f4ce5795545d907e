"""What the two Slicer modules share: volumes, stored results, views, the worker and installing."""
