"""The launch and its model run, as Dagster resources."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.config.options import RunOptions, parse_options
from lostconv_assets.home import Home
from lostconv_assets.records import Record
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.sharding.options import RUN_OPTIONS, ShardOptions, parse_shard_options
from lostconv_assets.sharding.shard_run import ShardRun

if TYPE_CHECKING:
    from lostconv_assets.regression.nights.night import Night

LOG_EVERY_SECONDS = 15
DAGSTER_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": [str],
}


class LogWatcher:
    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._activity, self._total, self._done, self._logged_at = "", 0, 0, 0.0

    def say(self, message: str) -> None:
        self._log.info(message)

    def warn(self, message: str) -> None:
        self._log.warning(message)

    def begin(self, activity: str, total: int | None) -> None:
        self._activity, self._total, self._done, self._logged_at = activity, total or 0, 0, time.monotonic()

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() - self._logged_at > LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            self.say(f"{self._activity}: {self._done:,} of {self._total:,} conversations")

    def end(self) -> None:
        pass


def _options_schema(options: type[Record]) -> dict[str, dg.Field]:
    return {
        name: dg.Field(
            DAGSTER_TYPES[field["anyOf"][0]["type"]], is_required=False, description=field["description"]
        )
        for name, field in options.model_json_schema()["properties"].items()
    }


@dataclass(frozen=True)
class Launcher:
    """Who launched the run. A command or a notebook also hands over the run that it has already checked."""

    home: Home
    watcher: Watcher
    model_run: ModelRun | None = None
    shard_run: ShardRun | None = None
    night: "Night | None" = None


@dg.resource
def launcher() -> Launcher:
    """The home of the code location, and the run's log."""
    return Launcher(Home.from_environment(), LogWatcher(dg.get_dagster_logger()))


@dg.resource(config_schema=_options_schema(RunOptions), required_resource_keys={"launcher"})
def launch(context: dg.InitResourceContext) -> Launch:
    """What to run. An unset option comes from lostconv.toml, else our default."""
    launcher: Launcher = context.resources.launcher
    if launcher.model_run:
        return launcher.model_run.launch
    return Launch(_spec(parse_options(context.resource_config), launcher.home), launcher.watcher)


@dg.resource(required_resource_keys={"launch", "launcher"})
def model_run(context: dg.InitResourceContext) -> Iterator[ModelRun | None]:
    """The partition's model, with its lock and clients. None in a run of unpartitioned assets."""
    model = context.run.tags.get("dagster/partition") if context.run else None
    if model is None:
        yield None
        return
    with closing(context.resources.launcher.model_run or ModelRun(context.resources.launch, model)) as run:
        yield run


_SHARED_FIELDS = {name: field for name, field in _options_schema(RunOptions).items() if name in RUN_OPTIONS}


@dg.resource(
    config_schema=_options_schema(ShardOptions) | _SHARED_FIELDS, required_resource_keys={"launcher"}
)
def shard_run(context: dg.InitResourceContext) -> ShardRun | None:
    """What to shard or verify. None where nothing is asked."""
    launcher: Launcher = context.resources.launcher
    if launcher.shard_run or not context.resource_config:
        return launcher.shard_run
    asked, options = parse_shard_options(context.resource_config)
    return ShardRun(asked, _spec(options, launcher.home), launcher.watcher)


def _spec(options: RunOptions, home: Home) -> RunSpec:
    config = load_config()
    return RunSpec(options=options.anchored(config.folder), config=config, home=home)


RESOURCES = {"launcher": launcher, "launch": launch, "model_run": model_run, "shard_run": shard_run}
