"""An experiment, run from Python."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lostconv_assets.api.queries import frame
from lostconv_assets.api.watcher import PythonWatcher
from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError, Interrupted
from lostconv_assets.home import Home, Place

if TYPE_CHECKING:
    import polars as pl

    from lostconv_assets.runner.launch import Launch
    from lostconv_assets.runner.model_run import ModelRun

_PLANNED = "list_contains($conditions, condition_id) and list_contains($gradings, grading_id)"
METRICS = f"""
    select * from metrics where {_PLANNED} and list_contains($sets, instruction_set)
    order by model, instruction_set, task, list_position($conditions, condition_id)"""
LEADERBOARD = """
    select * from leaderboard
    where list_contains($evaluations, evaluation_id) and list_contains($sets, instruction_set)
    order by instruction_set, list_position($evaluations, evaluation_id)"""
CONVERSATIONS = f"""
    select * from conversations where {_PLANNED} and instruction_hash in (select unnest($instructions))
    order by model, task, list_position($conditions, condition_id), instruction_id, repetition"""

PLURALS = {
    "model": "models",
    "task": "tasks",
    "setting": "settings",
    "remedy": "remedies",
    "persona": "personas",
}
"""The command's flags whose keys have another name."""
_ONE_LAUNCH_AT_A_TIME = threading.Lock()
"""Neither Dagster nor LiteLLM can serve two threads' launches at once."""


@dataclass(frozen=True)
class Results:
    """The warehouse's rows for the models, settings and sets of one run, with any that earlier runs added."""

    metrics: "pl.DataFrame"
    """Performance, aptitude, unreliability and pass^k, for each model, task and setting."""
    leaderboard: "pl.DataFrame"
    """A row for each model: the means over tasks, and how much of FULL survives in SHARDED."""
    conversations: "pl.DataFrame"
    is_complete: bool
    """False if a fault or the budget left a conversation without a score. Run it again to go on."""
    cost_usd: float | None
    """What this run paid. None if it called only models that have no price."""
    n_unpriced_calls: int
    """This run's calls that `cost_usd` leaves out, since their model has no price."""


def run(*, home: Place | None = None, config: Place | None = None, **options: Any) -> Results:
    """Runs an experiment as `lostconv run` does, paying only for what is missing. It shows in the UI.

    It works inside a notebook's event loop. Interrupting it saves the calls in flight.

    Args:
        home: The folder that holds all state. Default: `LOSTCONV_HOME`, else `./lostconv_data`.
        config: The configuration file. Default: `LOSTCONV_CONFIG`, else `./lostconv.toml` if it exists.
        **options: `models`, and the keys of the run config, such as `instructions`, `tasks`, `settings`,
            `runs`, `limit`, `helper`, `api_base` and `budget` (default: 5 USD). See docs/configuration.md.

    Raises:
        InputError: An option, a file or a model cannot be used. Nothing has been spent.

    Example:
        >>> results = run(models=["small", "large"], instructions="starter", runs=3, budget=1)
        >>> results.leaderboard.select("model", "full_performance", "sharded_performance")
    """
    from lostconv_assets.api.launcher import make_ready, prepare, validation_warnings

    options, watcher = {name: _plain(value) for name, value in options.items()}, PythonWatcher()
    if flag := next((name for name in options if name in PLURALS), None):
        raise InputError(f"{flag}: is not a known key. Use `{PLURALS[flag]}`, which takes a name or a list.")
    models = options.pop("models", None)
    models = [models] if isinstance(models, str) else models
    if models is not None and not (
        isinstance(models, list) and models and all(isinstance(m, str) for m in models)
    ):
        raise InputError("models: must be a model's name, or a list of names")
    # Dagster and the runner each want an event loop, and a notebook's thread has one running already.
    with ThreadPoolExecutor(1) as thread:
        launch, model_runs = prepare(
            models, options, Home.from_environment(home), load_config(config), watcher
        )
        for warning in validation_warnings(launch):
            watcher.warn(warning)
        if launch.obstacle:
            raise InputError(launch.obstacle)
        thread.submit(make_ready, launch, model_runs).result()
        work = thread.submit(_carry_out, launch, model_runs)
        try:
            while not wait([work], timeout=0.2).done:  # with no timeout, Windows would not let Ctrl-C in
                pass
        except KeyboardInterrupt:
            for model_run in model_runs:
                model_run.interrupt(Interrupted("Stopped by hand."))
            raise
    return work.result()


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _carry_out(launch: "Launch", model_runs: "list[ModelRun]") -> Results:
    from lostconv_assets.api.launcher import carry_out
    from lostconv_assets.store.connections import open_warehouse

    with _ONE_LAUNCH_AT_A_TIME, closing(carry_out(launch, model_runs)) as ended:
        for model_run, note in ended:
            launch.watcher.say(f"{model_run.assistant.model.name}: {note}" if model_runs[1:] else note)
            for warning in model_run.outcome.warnings if model_run.outcome else []:
                launch.watcher.warn(warning)
    plans, spendings = [each.plan for each in model_runs], [each.spending for each in model_runs]
    sets = {"sets": [each.name for each in launch.sets]}
    hashes = {"instructions": [row.instruction_hash for each in launch.sets for row in each.instructions]}
    planned = {
        "conditions": [each.condition_id for plan in plans for each in plan.conditions],
        "gradings": [each.grading_id for plan in plans for each in plan.gradings.values()],
    }
    evaluations = sets | {"evaluations": [each.evaluation_id for plan in plans for each in plan.evaluations]}
    n_calls, n_unpriced = sum(e.n_calls for e in spendings), sum(e.n_unpriced_calls for e in spendings)
    if 0 < n_unpriced < n_calls:
        launch.watcher.warn(
            f"`cost_usd` leaves out {n_unpriced:,} of {n_calls:,} calls, which have no price."
        )
    with open_warehouse(launch.home) as warehouse:
        return Results(
            metrics=frame(warehouse, METRICS, planned | sets),
            leaderboard=frame(warehouse, LEADERBOARD, evaluations),
            conversations=frame(warehouse, CONVERSATIONS, planned | hashes),
            is_complete=all(each.is_complete for each in model_runs),
            cost_usd=None if 0 < n_unpriced == n_calls else sum(each.cost_usd for each in spendings),
            n_unpriced_calls=n_unpriced,
        )
