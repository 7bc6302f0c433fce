"""Dagster's Celery executor, made to send a step again when its worker is lost, not wait for ever."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dagster as dg
from celery import Celery
from celery.exceptions import WorkerLostError
from celery.result import AsyncResult
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor

from lostconv_assets.defs.dagster_private import RetryMode, submit_celery_task
from lostconv_assets.defs.workers.broker import broker_url

PING_SECONDS = 2
MOST_MISSED_PINGS = 3
MOST_TRIES = 3


class WatchedStep:
    """Stands in for the step's result. A false alarm costs nothing: the first worker holds the lock."""

    def __init__(self, app: Celery, submit: Callable[[], AsyncResult], warn: Callable[[str], object]) -> None:
        self._app, self._submit, self._warn = app, submit, warn
        self._result = submit()
        self._n_tries, self._n_missed, self._next_ping = 1, 0, 0.0

    def ready(self) -> bool:
        if not self._is_lost():
            return bool(self._result.ready())
        if self._n_tries == MOST_TRIES:
            self._app.backend.mark_as_failure(self._result.id, WorkerLostError("A lane lost three workers."))
            return True
        self._warn(
            "A worker was lost. Its models go to the next free one, which pays only for what is missing."
        )
        self._result = self._submit()
        self._n_tries, self._n_missed = self._n_tries + 1, 0
        return False

    def get(self) -> Any:
        return self._result.get()

    def revoke(self) -> None:
        # As Ctrl-C would: the calls in flight are saved.
        self._result.revoke(terminate=True, signal="SIGINT")
        self._app.backend.mark_as_revoked(self._result.id)

    def _is_lost(self) -> bool:
        info = self._result.info
        if isinstance(info, dict) and "hostname" in info and time.monotonic() >= self._next_ping:
            answered = self._app.control.ping([info["hostname"]], timeout=PING_SECONDS)
            self._n_missed = 0 if answered else self._n_missed + 1
            self._next_ping = time.monotonic() + (PING_SECONDS if answered else 0)
        return isinstance(info, WorkerLostError) or self._n_missed >= MOST_MISSED_PINGS


class WatchingExecutor(CeleryExecutor):
    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        def submit(app: Celery, *arguments: Any) -> WatchedStep:
            return WatchedStep(app, partial(submit_celery_task, app, *arguments), plan_context.log.warning)

        yield from core_celery_execution_loop(plan_context, execution_plan, submit)


@dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
def watching_executor(context: dg.InitExecutorContext) -> WatchingExecutor:
    url = broker_url()
    return WatchingExecutor(RetryMode.DISABLED, broker=url, backend=url)  # type: ignore[no-untyped-call]
