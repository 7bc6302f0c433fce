"""`lostconv run`: checks the launch, then runs the Dagster job for each model."""

from contextlib import closing
from typing import Any

from lostconv_assets.api.launcher import carry_out, make_ready, prepare, validation_warnings
from lostconv_assets.cli.estimates import print_estimates
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.results import print_results
from lostconv_assets.cli.terminal import err, out
from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.llm.pricing import price
from lostconv_assets.runner.estimate import Estimate, estimate
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun


def run(models: list[str] | None, dry_run: bool, workers: int | None, **flags: Any) -> int:
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    watcher = TerminalWatcher()
    launch, model_runs = prepare(models, flags, Home.from_environment(), load_config(), watcher)
    for warning in validation_warnings(launch):
        launch.watcher.warn(warning)
    if dry_run:
        return _dry_run(launch, model_runs)
    make_ready(launch, model_runs)
    if launch.obstacle is None and any(map(_is_paid, model_runs)):
        print_estimates(_estimates(model_runs), launch.budget.limit_usd, err, are_together=True)
    with closing(carry_out(launch, model_runs, workers)) as ended:
        return max(_report(model_run, note, watcher) for model_run, note in ended)


def _dry_run(launch: Launch, model_runs: list[ModelRun]) -> int:
    if launch.obstacle:
        raise LostconvError(launch.obstacle)
    print_estimates(_estimates(model_runs), launch.budget.limit_usd, out, are_together=True)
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
    translations: set[object] = set()
    return {each.assistant.model.name: estimate(each.plan, each.pool, translations) for each in model_runs}


def _report(model_run: ModelRun, note: str, watcher: TerminalWatcher) -> int:
    with watcher.without_bars():
        print_results(model_run.plan)
    if note:
        watcher.say(note)
    for warning in model_run.outcome.warnings if model_run.outcome else []:
        watcher.warn(warning)
    return 0 if model_run.is_complete else 1
