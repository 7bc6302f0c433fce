"""Sends runs to Celery workers. It needs the `cluster` extra."""
