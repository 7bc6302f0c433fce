"""Forgetting evaluations, and merging homes."""
