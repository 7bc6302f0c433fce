"""All that we take from Dagster's private modules. pyproject.toml caps Dagster's version for their sake."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from dagster._check import CheckError
from dagster._core.execution.retries import RetryMode
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

__all__ = ["CheckError", "NoOpComputeLogManager", "RetryMode", "SqliteEventLogStorage"]

LOCATION = "lostconv"
"""As workspace.yaml names it."""


@contextmanager
def as_launched_from_the_ui(instance: dg.DagsterInstance, job_name: str) -> Iterator[None]:
    """The next run made in this process gets the origin without which the UI cannot re-execute it."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    create = instance.create_run_for_job

    def with_origin(*arguments: Any, **options: Any) -> dg.DagsterRun:
        instance.create_run_for_job = create  # type: ignore[method-assign]
        return create(*arguments, **options | {"remote_job_origin": RemoteJobOrigin(repository, job_name)})

    instance.create_run_for_job = with_origin  # type: ignore[method-assign]
    try:
        yield
    finally:
        instance.create_run_for_job = create  # type: ignore[method-assign]


def submit_celery_task(*arguments: Any) -> Any:
    from dagster_celery.executor import _submit_task  # it is an extra

    return _submit_task(*arguments)
