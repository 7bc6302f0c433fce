"""The Celery app that a worker runs. It imports neither LiteLLM nor Polars, which do not survive a fork."""

from typing import Any

from celery import Celery, Task
from celery.signals import task_prerun
from dagster_celery.tasks import create_resume_job_task
from filelock import BaseFileLock

from lostconv_assets.defs.workers.assignment import HEADER, Assignment
from lostconv_assets.defs.workers.launcher import WorkerLauncher


class AssignedTask(Task):  # type: ignore[misc]
    """Dagster's task, in the home that the run came from. A process does one, and ends."""

    assignment: Assignment
    sign_of_life: BaseFileLock | None = None

    def take_up(self) -> None:
        run_id, packed = self.request.get(HEADER)
        self.assignment = Assignment.model_validate_json(packed)
        if self.assignment.home.dagster.is_dir():
            self.sign_of_life = self.assignment.sign_of_life(run_id)
            self.sign_of_life.acquire()

    def before_start(self, *_: Any) -> None:
        if not (self.sign_of_life and self.sign_of_life.is_locked):
            raise OSError(
                f"A worker cannot use {self.assignment.home.root}. Mount it there on every machine."
            )
        self.assignment.enter()


def make_worker_app() -> Celery:
    app = WorkerLauncher().celery
    options: dict[str, Any] = {"base": AssignedTask, "shared": False}
    task = create_resume_job_task(app, **options)
    # The one hook before the task shows as started. From then on, a free lock means a lost worker.
    task_prerun.connect(lambda **_: task.take_up(), weak=False)
    return app
