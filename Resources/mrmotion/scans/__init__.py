"""Scans: reading, writing, geometry and the brain mask."""

from mrmotion.scans.scan import Scan

__all__ = ["Scan"]
