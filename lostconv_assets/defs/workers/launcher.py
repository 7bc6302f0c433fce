"""Dagster's Celery run launcher, made to notice a lost worker and to send its run to the next."""

from collections.abc import Mapping
from typing import Any, Self

import dagster as dg
from celery import states
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG as TASK_TAG
from dagster_postgres import PostgresRunStorage
from filelock import Timeout

from lostconv_assets.config.file import load_config
from lostconv_assets.defs.dagster_private import (
    CheckRunHealthResult,
    LaunchRunContext,
    ResumeRunContext,
    WorkerStatus,
)
from lostconv_assets.defs.workers.assignment import HEADER, Assignment
from lostconv_assets.defs.workers.broker import broker_url
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.llm.keys import scrub

MOST_TRIES = 3
ASSIGNMENT_TAG = ".dagster/lostconv_assignment"
CELERY_SETTINGS = {
    "result_expires": 30 * 24 * 3600,  # a run whose state has expired would pass for one that waits
    "worker_concurrency": 1,
    "worker_disable_prefetch": True,  # a busy worker must not keep a run from a free one
    "worker_max_tasks_per_child": 1,
    "worker_redirect_stdouts": False,  # Dagster captures them
}
RUNNING = CheckRunHealthResult(WorkerStatus.RUNNING)


class WorkerLauncher(CeleryRunLauncher):
    """Every try is of the same run, so it has the same ledger.

    A run is started as soon as it is sent. Dagster would otherwise fail one that waits three minutes for a
    free worker, and would not look at the health of a worker that is still loading.
    """

    SENT_AGAIN = "The run goes to the next free worker, which pays only for what is missing."

    def __init__(self, assignment: Assignment | None = None, inst_data: Any = None) -> None:
        """With no `assignment`, as in the UI, the home and the configuration are those of this process."""
        url, self._assignment = broker_url(), assignment
        super().__init__("dagster", url, url, config_source=CELERY_SETTINGS, inst_data=inst_data)

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(inst_data=inst_data)

    def check_instance(self) -> None:
        settings = f"{self._instance.root_directory}/dagster.yaml"
        if not isinstance(self._instance.run_storage, PostgresRunStorage):
            raise InputError(f"Workers need Dagster's storage in Postgres. Add it to {settings}.")
        if self.inst_data and not self._instance.run_monitoring_enabled:
            raise InputError(f"Enable run_monitoring in {settings}, or a lost worker would go unnoticed.")

    def launch_run(self, context: LaunchRunContext) -> None:
        self.check_instance()
        run = context.dagster_run
        assignment = self._assignment or Assignment.of(Home.from_environment(), load_config())
        with assignment.sign_of_life(run.run_id):  # a re-execution still has the tags of its parent's task
            self._send(run, assignment)

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        """Sends the run again if its worker is lost. Dagster's daemon calls this, and so does a command.

        The state of the task does not tell, since it stays STARTED for ever when a worker is killed.
        """
        if not _was_sent(run):  # a command or a night runs it in its own process
            return RUNNING
        try:
            # It also keeps the daemon and a command from both sending the run.
            with _assignment_of(run).sign_of_life(run.run_id).acquire(blocking=False):
                return self._without_a_worker(self._instance.get_run_by_id(run.run_id) or run)
        except Timeout:
            return RUNNING

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished:
            return False
        if run.status != dg.DagsterRunStatus.CANCELING:
            self._instance.report_run_canceling(run)
        if _was_sent(run):  # any other heeds its status
            # As Ctrl-C would: the calls in flight are saved.
            self.celery.control.revoke(run.tags[TASK_TAG], terminate=True, signal="SIGINT")
            if not self._instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_START):
                self._instance.report_run_canceled(run)  # a worker that is loading then leaves it
            self.check_run_worker_health(run)
        return True

    def get_run_worker_debug_info(
        self, run: dg.DagsterRun, include_container_logs: bool | None = True
    ) -> str | None:
        return super().get_run_worker_debug_info(run) if _was_sent(run) else None

    def _without_a_worker(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        if run.is_finished:
            return CheckRunHealthResult(WorkerStatus.SUCCESS)
        if run.status == dg.DagsterRunStatus.CANCELING:
            self._instance.report_run_canceled(run)
            return CheckRunHealthResult(WorkerStatus.SUCCESS)
        task, assignment = self.celery.AsyncResult(run.tags[TASK_TAG]), _assignment_of(run)
        if task.state == states.PENDING:
            return RUNNING
        cause = scrub(str(task.result)) if task.state == states.FAILURE else "A worker was lost."
        self._fail_samples_of(run)
        if assignment.try_number == MOST_TRIES:
            return CheckRunHealthResult(
                WorkerStatus.FAILED, f"{cause} That was the last of {MOST_TRIES} tries."
            )
        self._instance.report_engine_event(f"{cause} {self.SENT_AGAIN}", run)
        self._send(run, assignment.model_copy(update={"try_number": assignment.try_number + 1}))
        return RUNNING

    def _fail_samples_of(self, night: dg.DagsterRun) -> None:
        """They ran in the lost process. Left as started, they would keep their models' next runs queued."""
        from lostconv_assets.defs.conversations import NIGHT_RUN_TAG  # not before a worker forks

        started = dg.RunsFilter(tags={NIGHT_RUN_TAG: night.run_id}, statuses=[dg.DagsterRunStatus.STARTED])
        for run in self._instance.get_runs(started):
            self._instance.report_run_failed(run, "The night's worker was lost.")

    def _send(self, run: dg.DagsterRun, assignment: Assignment) -> None:
        tags = {ASSIGNMENT_TAG: assignment.model_dump_json()}
        self._instance.add_run_tags(run.run_id, tags)
        if assignment.try_number == 1:
            started = dg.DagsterEvent(
                dg.DagsterEventType.RUN_START.value, run.job_name, message="It goes to the next free worker."
            )
            self._instance.report_dagster_event(started, run.run_id)
        self.resume_run(ResumeRunContext(run.with_tags({**run.tags, **tags}), workspace=None))

    def _launch_celery_task_run(self, run: dg.DagsterRun, task_signature: Any, routing_key: str) -> None:
        # dagster-celery passes the argument under a name that its own task does not take.
        [packed] = task_signature.kwargs.values()
        task_signature.kwargs = {"resume_job_args_packed": packed}
        task_signature.set(headers={HEADER: [run.run_id, run.tags[ASSIGNMENT_TAG]]})
        super()._launch_celery_task_run(run, task_signature, routing_key)


def _was_sent(run: dg.DagsterRun) -> bool:
    return TASK_TAG in run.tags and ASSIGNMENT_TAG in run.tags


def _assignment_of(run: dg.DagsterRun) -> Assignment:
    return Assignment.model_validate_json(run.tags[ASSIGNMENT_TAG])
