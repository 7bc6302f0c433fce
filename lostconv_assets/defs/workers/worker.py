"""The Celery app that a worker runs. It imports neither LiteLLM nor Polars, which do not survive a fork."""

from celery import Celery
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from lostconv_assets.defs.workers.broker import broker_url

SETTINGS = {
    "task_track_started": True,  # so that the launcher knows whom to watch
    "worker_concurrency": 1,
    "worker_disable_prefetch": True,  # a busy worker must not keep a lane from a free one
    "worker_max_tasks_per_child": 1,
}


def make_worker_app() -> Celery:
    url = broker_url()
    app: Celery = make_app(CeleryExecutor.for_cli(url, url, config_source=SETTINGS).app_args())
    create_task(app)
    return app
