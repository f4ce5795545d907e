"""Checking for motion: the published DHoGM method, and the verdict built on top of it."""
