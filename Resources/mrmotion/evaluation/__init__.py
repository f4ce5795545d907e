"""Metrics, baselines and the experiments of both papers."""
