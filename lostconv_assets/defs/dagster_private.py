"""All that we take from Dagster's private modules. pyproject.toml caps Dagster's version for their sake."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from dagster._check import CheckError
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster._core.launcher import CheckRunHealthResult, LaunchRunContext, ResumeRunContext, WorkerStatus
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

__all__ = [
    "CheckError",
    "CheckRunHealthResult",
    "LaunchRunContext",
    "NoOpComputeLogManager",
    "ResumeRunContext",
    "SqliteEventLogStorage",
    "WorkerStatus",
]

LOCATION, MODULE = "lostconv", "lostconv_assets.definitions"
"""As workspace.yaml names them."""


def origins(job_name: str) -> dict[str, Any]:
    """Where the UI finds a job to re-execute it, and where a worker loads it from."""
    remote = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    code = ReconstructableRepository.for_module(MODULE, "defs").get_python_origin()
    return {
        "remote_job_origin": RemoteJobOrigin(remote, job_name),
        "job_code_origin": code.get_job_origin(job_name),
    }


@contextmanager
def as_launched_from_the_ui(instance: dg.DagsterInstance, job_name: str) -> Iterator[None]:
    """The next run made in this process gets the origin without which the UI cannot re-execute it."""
    create = instance.create_run_for_job

    def with_origin(*arguments: Any, **options: Any) -> dg.DagsterRun:
        instance.create_run_for_job = create  # type: ignore[method-assign]
        return create(*arguments, **options | origins(job_name))

    instance.create_run_for_job = with_origin  # type: ignore[method-assign]
    try:
        yield
    finally:
        instance.create_run_for_job = create  # type: ignore[method-assign]
