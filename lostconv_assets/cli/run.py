"""`lostconv run`: checks the launch, then runs the Dagster job once a model."""

from typing import Any

import dagster as dg

from lostconv_assets.cli.estimates import print_estimates
from lostconv_assets.cli.preparing import prepare, validation_warnings
from lostconv_assets.cli.results import print_results
from lostconv_assets.cli.terminal import err, out
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.launches import execute
from lostconv_assets.defs.partitions import check_key, configured_models, register
from lostconv_assets.defs.workers.broker import broker_url
from lostconv_assets.errors import InputError, Interrupted, LostconvError
from lostconv_assets.interchange.upgrade import regrade_imports
from lostconv_assets.llm.pricing import price
from lostconv_assets.runner.estimate import Estimate, estimate
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.outcome import read_outcome
from lostconv_assets.runner.summaries import describe_reuse, describe_spending
from lostconv_assets.runner.upgrade import regrade_home


def run(models: list[str] | None, dry_run: bool, workers: int | None, **flags: Any) -> int:
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    launch, model_runs = prepare(models, flags)
    names = [check_key(model_run.assistant.model.name) for model_run in model_runs]
    for warning in validation_warnings(launch):
        launch.watcher.warn(warning)
    if dry_run:
        return _dry_run(launch, model_runs)
    if launch.obstacle is None:
        regrade_home(launch.home, launch.watcher)
        regrade_imports(launch.home, launch.watcher)
        for model_run in model_runs:
            model_run.check_models()
        if any(_is_paid(model_run) for model_run in model_runs):
            print_estimates(_estimates(model_runs), launch.budget.limit_usd, err)

    exit_code = 0
    with open_instance(launch.home) as instance:
        register(instance, [*configured_models(launch.config), *names])
        if workers and launch.obstacle is None:
            notes = _execute_on_workers(model_runs, workers, instance)
            return max(_report(run, notes.get(name, "")) for run, name in zip(model_runs, names, strict=True))
        for model_run in model_runs:
            execute(model_run, instance)
            exit_code = max(
                exit_code, _report(model_run, f"{describe_reuse(model_run)} {describe_spending(model_run)}")
            )
            if isinstance(model_run.pool.stopped, Interrupted):
                return 1
    return exit_code


def _execute_on_workers(
    model_runs: list[ModelRun], n_workers: int, instance: dg.DagsterInstance
) -> dict[str, str]:
    broker_url()  # says what is missing, before the extra is imported
    from lostconv_assets.defs.workers.job import execute_on_workers

    notes = execute_on_workers(model_runs, n_workers, instance)
    for model_run in model_runs:
        model_run.outcome = read_outcome(model_run.plan)
    return notes


def _dry_run(launch: Launch, model_runs: list[ModelRun]) -> int:
    if launch.obstacle:
        raise LostconvError(launch.obstacle)
    print_estimates(_estimates(model_runs), launch.budget.limit_usd, out)
    for model_run in model_runs:
        try:
            model_run.check_models()
        except InputError as error:  # people ask the price before they have a key
            launch.watcher.warn(f"A real run would be refused: {error}")
    return 0


def _is_paid(model_run: ModelRun) -> bool:
    prices = (price(speaker.model) for speaker in model_run.plan.speakers)
    return any(rates and (rates.input or rates.output) for rates in prices)


def _estimates(model_runs: list[ModelRun]) -> dict[str, Estimate]:
    return {each.assistant.model.name: estimate(each.plan, each.pool) for each in model_runs}


def _report(model_run: ModelRun, note: str) -> int:
    watcher, outcome = model_run.launch.watcher, model_run.outcome
    print_results(model_run.plan)
    watcher.say(note)
    if outcome is None:
        return 1
    if outcome.too_long:
        watcher.warn(
            "Skipped, since the prompt and --max-tokens together do not fit the model: "
            + ", ".join(sorted(outcome.too_long))
        )
    for warning in filter(None, [outcome.cut_off_warning, outcome.shortfall]):
        watcher.warn(warning)
    return 1 if outcome.shortfall or not outcome.statuses["completed"] else 0
