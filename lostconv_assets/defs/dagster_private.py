"""All that we take from Dagster's private modules. pyproject.toml caps Dagster's version for their sake."""

from typing import Any

from dagster._check import CheckError
from dagster._core.execution.retries import RetryMode
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

__all__ = ["CheckError", "NoOpComputeLogManager", "RetryMode", "SqliteEventLogStorage", "submit_celery_task"]


def submit_celery_task(*arguments: Any) -> Any:
    from dagster_celery.executor import _submit_task  # it is an extra

    return _submit_task(*arguments)
