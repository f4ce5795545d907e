"""The panel, logic and self-test of "Correct"."""
