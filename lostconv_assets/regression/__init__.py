"""Comparisons, baselines and nights."""
