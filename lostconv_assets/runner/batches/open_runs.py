"""Ties the commands that go on with one batch run to its ledger, so that they share one budget."""

from collections.abc import Iterable

from filelock import FileLock, Timeout

from lostconv_assets.config.options import RunOptions
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.runner.batches.records import open_runs
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.roles import choose_assistant, choose_helpers

FREE_TO_CHANGE = {
    *("delivery", "helper_delivery", "no_wait", "budget", "concurrency", "retry_unreadable"),
    *("api_base", "api_key_env"),
}
"""The options that say how the work is done, and not which."""


def run_key(model: str, options: RunOptions) -> str:
    return content_hash([model, options.model_dump(exclude=FREE_TO_CHANGE, exclude_none=True)])


def speakers_id(launch: Launch, model: str) -> str:
    assistant = choose_assistant(launch, model)
    speakers = [assistant, *choose_helpers(launch, assistant)]
    return content_hash([[each.speaker_id, each.model.api_base] for each in speakers])


def going_on(launch: Launch, models: Iterable[str]) -> Launch:
    """The launch itself, or the same on the ledger of the open run that it goes on with."""
    keys = {run_key(model, launch.options) for model in models}
    if not (earlier := [each for each in open_runs(launch.home) if each.key in keys]):
        return launch
    launch.watcher.say(
        f"Going on with the batch run of {earlier[-1].started_at:%Y-%m-%d %H:%M} UTC. What it has spent "
        "counts against the budget."
    )
    return Launch(launch.spec.model_copy(update={"ledger": earlier[-1].ledger}), launch.watcher)


def model_lock(home: Home, folder: str) -> FileLock:
    """That of a run of the model. Taking it does not wait."""
    home.locks.mkdir(parents=True, exist_ok=True)
    return FileLock(home.locks / f"{folder}.lock", blocking=False)


def is_attended(home: Home, folder: str) -> bool:
    """Whether a run is at work on the model, and so on its batches."""
    try:
        with model_lock(home, folder):
            return False
    except Timeout:
        return True
