"""The nightly schedule, and the sensors that watch model lists and batches."""

from datetime import UTC, datetime

import dagster as dg

from lostconv_assets.config.file import Config, load_config
from lostconv_assets.config.nightly import Nightly
from lostconv_assets.defs.nightly import ASSET, JOB_NAME
from lostconv_assets.defs.partitions import register
from lostconv_assets.defs.resources import LogWatcher
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.runner.batches.due import due_runs
from lostconv_assets.runner.batches.open_runs import OPEN_RUN_TAG


def check_cron(config: Config) -> None:
    try:
        dg.ScheduleDefinition(job_name=JOB_NAME, cron_schedule=config.nightly.cron)
    except dg.DagsterInvalidDefinitionError:
        raise InputError(
            f"{config.path}: nightly.cron: must be five cron fields, such as '{Nightly().cron}'"
        ) from None


def nightly_schedule() -> dg.ScheduleDefinition:
    try:
        check_cron(config := load_config())
        settings = config.nightly
    except InputError:  # the code location must still load; a tick or a run names the fault
        settings = Nightly()
    status = dg.DefaultScheduleStatus

    @dg.schedule(
        name="every_night",
        description="Runs the nightly check for regressions, as `lostconv nightly` does. It spends up to the "
        "night's budget each time. Its time, models and budget come from [nightly] in lostconv.toml.",
        job_name=JOB_NAME,
        cron_schedule=settings.cron,
        execution_timezone=settings.timezone,
        default_status=status.RUNNING if settings.enabled else status.STOPPED,
    )
    def every_night(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        check_cron(load_config())
        night = context.scheduled_execution_time.date()
        return dg.RunRequest(run_config={"ops": {ASSET: {"config": {"date": str(night)}}}})

    return every_night


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=15 * 60,
    description="Reads the model list of each provider that lostconv.toml watches, and offers the models "
    "that match as partitions. It launches nothing: only a night spends money on them.",
)
def watch_model_lists(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    from lostconv_assets.regression.nights.model_lists import watched_models

    config, notes = load_config(), []
    for name in config.watch:
        try:
            found = watched_models(config, name, LogWatcher(context.log))
            register(context.instance, found)
            notes.append(f"{name} lists {len(found):,} matching models.")
        except LostconvError as error:
            notes.append(str(error))
    return dg.SkipReason(" ".join(notes) or "lostconv.toml watches no list.")


@dg.sensor(
    job_name="evaluate_model",
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=60,
    description="Goes on with each run that left a batch at its provider, once that batch has ended. It "
    "spends only what is left of that run's budget. `lostconv batches cancel` ends such a run.",
)
def go_on_with_batches(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    due, reasons = due_runs(Home.from_environment(), load_config())
    register(context.instance, [run.model for run, _ in due])
    requests = [
        dg.RunRequest(
            # With the hour, so that a run which fails before it collects anything is tried again.
            run_key=f"{run.key}-{state}-{datetime.now(UTC):%Y-%m-%dT%H}",
            partition_key=run.model,
            tags={OPEN_RUN_TAG: run.key},
            run_config={
                "resources": {
                    "launch": {"config": run.options.model_dump(exclude_none=True, exclude={"no_wait"})}
                }
            },
        )
        for run, state in due
    ]
    skip_reason = None if requests else " ".join(reasons) or "No run waits for a batch."
    return dg.SensorResult(requests, skip_reason=skip_reason)
