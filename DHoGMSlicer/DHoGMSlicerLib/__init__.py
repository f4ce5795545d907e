"""The panel, logic and self-test of "Check motion"."""
