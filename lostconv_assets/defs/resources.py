"""What the assets are given: the launch's options, who launched it, and the warehouse."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection
from pydantic import Field, create_model

from lostconv_assets.blame.options import BlameOptions, parse_blame_options
from lostconv_assets.config.file import Config, load_config
from lostconv_assets.config.flags import with_keys_for_flags
from lostconv_assets.config.options import RunOptions, parse_options
from lostconv_assets.home import Home
from lostconv_assets.records import Record
from lostconv_assets.runner.default_set import with_default_set
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.sharding.options import RUN_OPTIONS, ShardOptions, parse_shard_options
from lostconv_assets.sharding.shard_run import ShardRun
from lostconv_assets.store.connections import OFFLINE, open_warehouse

if TYPE_CHECKING:
    from lostconv_assets.blame.blame_run import BlameRun
    from lostconv_assets.regression.nights.night import Night

LOG_EVERY_SECONDS = 15
BACKFILL_TAG = "dagster/backfill"
LEDGER_TAG = ".dagster/lostconv_ledger"
"""The UI hides a tag with this prefix, and so does not copy it to a new launch."""
TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list[str]}


def for_the_launchpad(message: str) -> str:
    return with_keys_for_flags(message, [*RunOptions.model_fields, *ShardOptions.model_fields])


def given_ledger(run: dg.DagsterRun) -> str | None:
    """That of the command which sent the run to a worker. A re-execution has its own."""
    return None if run.parent_run_id else run.tags.get(LEDGER_TAG)


class LogWatcher:
    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._activity, self._total, self._done, self._logged_at = "", 0, 0, 0.0

    def say(self, message: str) -> None:
        self._log.info(for_the_launchpad(message))

    def warn(self, message: str) -> None:
        self._log.warning(for_the_launchpad(message))

    def begin(self, activity: str, total: int | None) -> None:
        self._activity, self._total, self._done, self._logged_at = activity, total or 0, 0, time.monotonic()

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() - self._logged_at > LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            self.say(f"{self._activity}: {self._done:,} of {self._total:,} conversations")

    def end(self) -> None:
        pass


@dataclass(frozen=True)
class Launcher:
    """Who launched the run.

    A command, a notebook or a night also hands over the work that it has prepared, so that it can show the
    progress and stop it. No count or check is taken from that: they read what is stored.
    """

    home: Home
    watcher: Watcher
    model_run: ModelRun | None = None
    shard_run: ShardRun | None = None
    night: "Night | None" = None
    blame_run: "BlameRun | None" = None

    @property
    def config(self) -> Config:
        work = self.model_run or self.shard_run or self.blame_run
        return work.launch.config if work else self.night.config if self.night else load_config()

    def spec(self, options: RunOptions, run: dg.DagsterRun) -> RunSpec:
        """The runs of a backfill share one budget. A re-execution has its own."""
        config, backfill = self.config, None if run.parent_run_id else run.tags.get(BACKFILL_TAG)
        ledger = given_ledger(run) or (f"backfill-{backfill}" if backfill else f"launch-{run.run_id}")
        return RunSpec(options=options.anchored(config.folder), config=config, home=self.home, ledger=ledger)

    def launch(self, options: RunOptions, run: dg.DagsterRun) -> Launch:
        """The evaluation of the model that is the run's partition."""
        options = with_default_set(options, self.config, [run.tags.get("dagster/partition", "")])
        return Launch(self.spec(options, run), self.watcher)


@dg.resource
def ui_launcher() -> Launcher:
    """The home of the code location, and the run's log."""
    return Launcher(Home.from_environment(), LogWatcher(dg.get_dagster_logger()))


def _config_fields(options: type[Record]) -> dict[str, Any]:
    """With the plain types that Dagster's config takes. Our own model checks the values."""
    return {
        name: (TYPES[field["anyOf"][0]["type"]] | None, Field(None, description=field["description"]))
        for name, field in options.model_json_schema()["properties"].items()
    }


_RUN_FIELDS = _config_fields(RunOptions)
_SHARD_FIELDS = _config_fields(ShardOptions) | {name: _RUN_FIELDS[name] for name in sorted(RUN_OPTIONS)}
_BLAME_FIELDS = _config_fields(BlameOptions)


class LaunchConfig(create_model("RunFields", __base__=dg.ConfigurableResource, **_RUN_FIELDS)):  # type: ignore[misc]
    """What to run. An unset option comes from lostconv.toml, else from our defaults."""

    def options(self) -> RunOptions:
        return parse_options({name: getattr(self, name) for name in _RUN_FIELDS})


class ShardConfig(create_model("ShardFields", __base__=dg.ConfigurableResource, **_SHARD_FIELDS)):  # type: ignore[misc]
    """What to shard or verify."""

    def options(self) -> tuple[ShardOptions, RunOptions] | None:
        """None where nothing is asked."""
        given = {name: value for name in _SHARD_FIELDS if (value := getattr(self, name)) is not None}
        return parse_shard_options(given) if given else None


class BlameConfig(create_model("BlameFields", __base__=dg.ConfigurableResource, **_BLAME_FIELDS)):  # type: ignore[misc]
    """Whose lost conversations to play again."""

    def options(self) -> BlameOptions:
        return parse_blame_options({name: getattr(self, name) for name in _BLAME_FIELDS})


class Warehouse(DuckDBResource):
    """lostconv's results, for reading. A connection never keeps a run from publishing."""

    @contextmanager
    def get_connection(self) -> Iterator[DuckDBPyConnection]:
        # This finds the freshest file, and names a fault that DuckDBResource would silently wait on.
        with open_warehouse(Home(Path(self.database).parent)) as probe:
            [(path,)] = probe.sql(
                "select path from duckdb_databases() where database_name = current_database()"
            ).fetchall()
        config = OFFLINE | self.connection_config | {"access_mode": "read_only"}
        # The resource leaves the connection open if the block raises.
        with (
            DuckDBResource(database=path, connection_config=config).get_connection() as opened,
            closing(opened),
        ):
            yield opened


def resources(launcher: Launcher | None) -> dict[str, object]:
    home = launcher.home if launcher else Home.from_environment()
    return {
        "launcher": launcher or ui_launcher,
        "launch": LaunchConfig.configure_at_launch(),
        "shard_run": ShardConfig.configure_at_launch(),
        "blame_run": BlameConfig.configure_at_launch(),
        "lostconv_warehouse": Warehouse(database=str(home.warehouse)),
    }
