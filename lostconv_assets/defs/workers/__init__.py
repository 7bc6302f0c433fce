"""Runs a launch's models on Celery workers. It needs the `cluster` extra."""
