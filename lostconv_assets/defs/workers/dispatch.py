"""Sends the runs of a command's models to workers, and follows them. It needs no daemon."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg
from celery.exceptions import OperationalError
from redis import RedisError

from lostconv_assets.defs import completeness
from lostconv_assets.defs.dagster_private import LaunchRunContext, WorkerStatus, origins
from lostconv_assets.defs.jobs import JOB_NAME, build_definitions
from lostconv_assets.defs.launches import evaluation_config, run_config
from lostconv_assets.defs.resources import LEDGER_TAG, Launcher
from lostconv_assets.defs.workers.assignment import Assignment
from lostconv_assets.defs.workers.broker import VARIABLE
from lostconv_assets.defs.workers.launcher import WorkerLauncher
from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.runner.interrupts import STOPPING
from lostconv_assets.runner.model_run import ModelRun

POLL_SECONDS = 0.5
NOT_PASSED_ON = (STOPPING, "Dependencies for step")
"""The command says the first itself, and the second is Dagster's note on a step that it skips."""


@dataclass
class SentRun:
    """What the log of a model's run has said so far."""

    model_run: ModelRun
    run_id: str
    cursor: str | None = None
    has_ended: bool = False
    has_succeeded: bool = False
    is_published: bool = False
    failure: str | None = None


class Dispatch:
    def __init__(self, model_runs: Sequence[ModelRun], n_workers: int, instance: dg.DagsterInstance) -> None:
        self._launch = launch = model_runs[0].launch
        self._n_workers, self._instance = n_workers, instance
        self.launcher = WorkerLauncher(Assignment.of(launch.home, launch.config))
        self.launcher.register_instance(instance)
        self.launcher.check_instance()
        definitions = build_definitions(Launcher(launch.home, launch.watcher, model_run=model_runs[0]))
        self._job = definitions.resolve_job_def(JOB_NAME)
        self.unsent, self.sent = list(model_runs), list[SentRun]()
        self.interruption: Interrupted | None = None

    def interrupt(self, interruption: Interrupted) -> None:
        self.interruption = interruption

    def carry_out(self) -> None:
        try:
            while not self.interruption and (self.unsent or self._under_way):
                self._send_more()
                self._follow()
            for each in self._under_way:
                self.launcher.terminate(each.run_id)
            if self._under_way:
                self._launch.watcher.warn(STOPPING)
            while self._under_way:
                self._follow()
        except (RedisError, OperationalError):
            raise LostconvError(
                f"The Redis server in {VARIABLE} is gone. Saved replies are kept; run again to go on."
            ) from None
        finally:
            # A worker heeds the status, so that nothing is spent for a command that has ended.
            for each in self._under_way:
                run = self._instance.get_run_by_id(each.run_id)
                if run and run.status == dg.DagsterRunStatus.STARTED:
                    self._instance.report_run_canceling(run, "The command that launched it has ended.")

    @property
    def _under_way(self) -> list[SentRun]:
        return [each for each in self.sent if not each.has_ended]

    def _send_more(self) -> None:
        for model_run in list(self.unsent):
            # An alias of a model that is under way would hold a worker, and only wait for the lock.
            taken = [each.model_run.plan.model_folder for each in self._under_way]
            if len(taken) < self._n_workers and model_run.plan.model_folder not in taken:
                run = self._instance.create_run_for_job(
                    self._job,
                    run_config=run_config(evaluation_config(self._launch)),
                    tags={
                        "dagster/partition": model_run.assistant.model.name,
                        LEDGER_TAG: self._launch.spec.ledger,
                    },
                    **origins(JOB_NAME),
                )
                self.unsent.remove(model_run)
                self.sent.append(SentRun(model_run, run.run_id))
                self.launcher.launch_run(LaunchRunContext(run, workspace=None))

    def _follow(self) -> None:
        time.sleep(POLL_SECONDS)
        for sent in self._under_way:
            run = self._instance.get_run_by_id(sent.run_id)
            if run and not run.is_finished:
                health = self.launcher.check_run_worker_health(run)
                if health.status == WorkerStatus.FAILED:
                    self._instance.report_run_failed(run, health.msg)
            log = self._instance.get_records_for_run(sent.run_id, sent.cursor)
            sent.cursor = log.cursor
            for record in log.records:
                self._note(sent, record.event_log_entry)
            sent.has_ended = not run or run.is_finished
            sent.has_succeeded = bool(run and run.is_success)

    def _note(self, sent: SentRun, entry: dg.EventLogEntry) -> None:
        watcher, name, event = self._launch.watcher, sent.model_run.assistant.model.name, entry.dagster_event
        if event is None:
            if int(entry.level) >= logging.INFO and not entry.user_message.startswith(NOT_PASSED_ON):
                (watcher.warn if int(entry.level) >= logging.WARNING else watcher.say)(
                    f"{name}: {entry.user_message}"
                )
        elif event.is_step_materialization:
            sent.is_published |= event.asset_key == completeness.KEY.asset_key
        elif event.is_step_failure and not sent.failure:
            explained = event.step_failure_data.user_failure_data
            sent.failure = (
                explained.description if explained else event.step_failure_data.error_display_string
            )
        elif event.is_run_failure:
            sent.failure = sent.failure or event.message
        elif event.is_engine_event and (event.message or "").endswith(WorkerLauncher.SENT_AGAIN):
            watcher.warn(f"{name}: {event.message}")
