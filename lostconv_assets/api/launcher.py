"""From the options of a run to its checked launch, and to a Dagster run for each model."""

from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.config.options import RunOptions, parse_options
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.launches import execute
from lostconv_assets.defs.partitions import check_key, configured_models, register
from lostconv_assets.defs.workers.broker import broker_url
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.interchange.upgrade import regrade_imports
from lostconv_assets.llm.ids import split_id
from lostconv_assets.runner.batches.open_runs import going_on
from lostconv_assets.runner.default_set import with_default_set
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.summaries import describe_run
from lostconv_assets.runner.together import run_together
from lostconv_assets.runner.upgrade import regrade_home
from lostconv_assets.runner.watcher import Watcher


def prepare(
    models: list[str] | None, flags: Mapping[str, Any], home: Home, config: Config, watcher: Watcher
) -> tuple[Launch, list[ModelRun]]:
    given = parse_options(flags).anchored(config.folder)
    if (given.api_base or given.api_key_env) and not models:
        raise InputError("--api-base and --api-key-env are for --model, so name one.")
    options = config.complete(given)
    if options.tasks == ["multichallenge"]:
        options = options.over(RunOptions(instructions=["multichallenge"]))
    if models:
        options = options.over(RunOptions(instructions=["released"]))
    names = (
        models or config.experiment(options.experiment).models or config.defaults.models or [EMBEDDED_MODEL]
    )
    options = with_default_set(options, config, names)
    launch = going_on(Launch(RunSpec(options=options, config=config, home=home), watcher), names)
    model_runs = [ModelRun(launch, name) for name in map(check_key, dict.fromkeys(names))]
    _check_together([each.assistant for each in model_runs], shares_key=bool(given.api_key_env))
    return launch, model_runs


def make_ready(launch: Launch, model_runs: list[ModelRun]) -> None:
    """Regrade what earlier scorers graded, and refuse any model that could not be run. It spends nothing."""
    if launch.obstacle is None:
        regrade_home(launch.home, launch.watcher)
        regrade_imports(launch.home, launch.watcher)
        for model_run in model_runs:
            model_run.check_models()


def carry_out(
    launch: Launch, model_runs: list[ModelRun], n_workers: int | None = None
) -> Generator[tuple[ModelRun, str], None, None]:
    """Each model's run once it is published, in the order given, with what it did in words."""
    names = [each.assistant.model.name for each in model_runs]
    with open_instance(launch.home) as instance:
        register(instance, [*configured_models(launch.config), *names])
        if n_workers and launch.obstacle is None:
            broker_url()  # says what is missing, before the extra is imported
            from lostconv_assets.defs.workers.job import execute_on_workers

            # What each did is in its worker's log, which has been passed on.
            yield from ((each, "") for each in execute_on_workers(model_runs, n_workers, instance))
        elif len(model_runs) > 1 and launch.obstacle is None:
            with closing(run_together(model_runs, lambda each: execute(each, instance))) as ended:
                yield from ((each, describe_run(each)) for each in ended)
        else:
            execute(model_runs[0], instance)
            yield model_runs[0], describe_run(model_runs[0])


def _check_together(assistants: list[Speaker], shares_key: bool) -> None:
    if shares_key and len({each.model.api_base or split_id(each.model)[0] for each in assistants}) > 1:
        raise InputError(
            "--api-key-env would send one key to several providers. Give each model its own api_key_env in "
            "lostconv.toml."
        )
    first_names: dict[str, str] = {}
    for each in assistants:
        if (first := first_names.setdefault(each.speaker_id, each.model.name)) != each.model.name:
            raise InputError(
                f"{first} and {each.model.name} have the same id and settings, so they would share their "
                "results. If they are different models, give each a snapshot in lostconv.toml."
            )


def validation_warnings(launch: Launch) -> list[str]:
    return [text for _, each in launch.validations for text in (*each.warnings, each.set_aside) if text]
