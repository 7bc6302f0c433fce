"""What a worker does: the ordinary job, once for each model of its lane."""

import os
from contextlib import closing
from pathlib import Path

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.config.options import RunOptions
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.launches import execute
from lostconv_assets.defs.resources import LogWatcher
from lostconv_assets.defs.workers.shares import Share, with_split_rates
from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.records import Record
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.summaries import describe_reuse, describe_spending

PLACES = ("LOSTCONV_HOME", "LOSTCONV_CONFIG", "LOSTCONV_SOURCES")


class Lane(Record):
    places: dict[str, str]
    """The launcher's values of `PLACES`."""
    folder: Path
    """The launcher's working directory."""
    marker: Path
    """A file in the home that exists while the launch lasts."""
    options: RunOptions
    shares: list[Share]
    shared_models: list[str]
    n_lanes: int


def work(lane: Lane) -> dict[str, str]:
    """How each model's run went, in words."""
    if not lane.marker.exists():
        cause = f"A worker cannot see {lane.marker.parent}. Mount LOSTCONV_HOME there on every machine."
        return {share.model: cause for share in lane.shares}
    for name in PLACES:  # the process serves this lane alone
        os.environ[name] = lane.places.get(name, "")
    # A callable may open files by relative paths. With no config named, one that lies there must not be met.
    if "LOSTCONV_CONFIG" in lane.places and lane.folder.is_dir():
        os.chdir(lane.folder)
    notes = {}
    for share in lane.shares:
        try:
            notes[share.model] = _evaluate(lane, share)
        except Interrupted:
            break
        except LostconvError as error:
            notes[share.model] = str(error)
    return notes


def _evaluate(lane: Lane, share: Share) -> str:
    config = with_split_rates(load_config(), lane.shared_models, lane.n_lanes)
    launch = Launch(lane.options, config, LogWatcher(dg.get_dagster_logger()))
    with closing(ModelRun(launch, share.model)) as run, open_instance(launch.home) as instance:
        run.hold()
        if not lane.marker.exists():
            raise Interrupted("The launch has ended.")
        launch.budget.limit_usd = share.left_usd(launch.home)
        launch.options = launch.options.model_copy(update={"budget": launch.budget.limit_usd})
        execute(run, instance)
        if isinstance(run.pool.stopped, Interrupted):
            raise run.pool.stopped
        return f"{describe_reuse(run)} {describe_spending(run)}"
