"""Fitting both methods to scans, without Slicer."""
