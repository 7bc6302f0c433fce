"""What a worker does: the ordinary job, once for each model of its lane."""

from contextlib import chdir, closing, nullcontext
from pathlib import Path

import dagster as dg

from lostconv_assets.config.file import read_config
from lostconv_assets.config.options import RunOptions
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.launches import execute
from lostconv_assets.defs.resources import LogWatcher
from lostconv_assets.defs.workers.split import with_split_rates
from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.records import Record
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.summaries import describe_run


class Lane(Record):
    """It is stored with the run, so it names the configuration, whose headers may hold a key."""

    models: list[str]
    options: RunOptions
    home: Home
    ledger: str
    config_path: Path | None
    folder: Path
    """The launcher's working folder."""
    marker: Path
    """A file in the home that exists while the launch lasts."""
    shared_models: list[str]
    n_lanes: int


def work(lane: Lane) -> dict[str, str]:
    """How each model's run went, in words."""
    if not lane.marker.exists():
        cause = f"A worker cannot see {lane.marker.parent}. Mount LOSTCONV_HOME there on every machine."
        return dict.fromkeys(lane.models, cause)
    notes = {}
    for model in lane.models:
        try:
            notes[model] = _evaluate(lane, model)
        except Interrupted:
            break
        except LostconvError as error:
            notes[model] = str(error)
    return notes


def _evaluate(lane: Lane, model: str) -> str:
    config = with_split_rates(read_config(lane.config_path, lane.folder), lane.shared_models, lane.n_lanes)
    spec = RunSpec(options=lane.options, config=config, home=lane.home, ledger=lane.ledger)
    # A callable is the user's code, and may open files by relative paths.
    needs_folder = lane.folder.is_dir() and any(each.callable for each in config.models.values())
    with (
        chdir(lane.folder) if needs_folder else nullcontext(),
        closing(ModelRun(Launch(spec, LogWatcher(dg.get_dagster_logger())), model)) as run,
        open_instance(lane.home) as instance,
    ):
        run.hold()
        if not lane.marker.exists():
            raise Interrupted("The launch has ended.")
        execute(run, instance)
        if isinstance(run.pool.stopped, Interrupted):
            raise run.pool.stopped
        return describe_run(run)
