"""Takes an evaluation out of the results, and puts it back.

Nothing stored is moved or changed. A mark beside the evaluation has the SQL leave it out, with the conditions
and gradings that only it uses.
"""

from contextlib import ExitStack
from datetime import UTC, datetime

from filelock import Timeout

from lostconv_assets.config.file import Config
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.regression.baseline import all_baselines
from lostconv_assets.regression.listing import StoredEvaluation
from lostconv_assets.regression.names import Names, find_forgotten, full_name, open_names
from lostconv_assets.runner.batches.records import open_runs
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.locks import model_lock
from lostconv_assets.store.markers import bring_back
from lostconv_assets.store.tables import FORGOTTEN
from lostconv_assets.store.warehouse import publish

PARTITIONS = "select distinct partition_id from evaluations where evaluation_id = ?"


def forget(name: str, even_if_pinned: bool, home: Home, config: Config, watcher: Watcher) -> list[str]:
    """Says what was done, in sentences."""
    with open_names(home, config, watcher) as names:
        stored = names.find_one(name)
        key = stored.evaluation_id
        partitions = [each for (each,) in names.warehouse.execute(PARTITIONS, [key]).fetchall()]
        short_names = [each for each in (stored.label, stored.stem) if names.means_only(each, stored)]
        consequences = _consequences(names, stored)
    if waiting := [each.model for each in open_runs(home) if key in each.evaluation_ids and not each.pause]:
        raise InputError(
            f"{name} has a batch run that would bring it back. First end that with "
            f"`lostconv batches cancel {waiting[0]}`."
        )
    if pinned := [each for each in all_baselines(home) if each.side.evaluation_id == key]:
        whose = " and ".join(each.pinned_for or "all models" for each in pinned)
        effect = "The pinned copy of its scores stays in force, but a new scorer could not regrade it."
        if not even_if_pinned:
            raise InputError(
                f"{name} is the baseline for {whose}. Pin another first, or add --even-if-pinned. {effect}"
            )
        watcher.warn(f"{name} is the baseline for {whose}. {effect}")

    mark = {"evaluation_id": key, "label": stored.label, "forgotten_at": datetime.now(UTC)}
    mark |= {"short_names": short_names, "description": stored.traits}
    with ExitStack() as locks:
        try:
            for folder in {partition.partition("/")[0] for partition in partitions}:
                locks.enter_context(model_lock(home, folder))
        except Timeout:
            raise LostconvError(f"A run is using {stored.model}. Try again when it has ended.") from None
        for partition in partitions:
            FORGOTTEN.write(FORGOTTEN.path(home, partition, key), [mark])
    _publish(home, config, watcher)
    return [
        f"Forgot {name}. Its replies and their spend stay on record.",
        *consequences,
        f"To bring it back: lostconv forget --undo {full_name(stored.label, key)}",
    ]


def undo(name: str, home: Home, config: Config, watcher: Watcher) -> list[str]:
    _publish(home, config, watcher)  # restores the marks, if parquet/ was deleted
    found = find_forgotten(home, name)
    if not found:
        raise InputError(f"Nothing named {name!r} is forgotten. `lostconv list forgotten` shows what is.")
    if len(found) > 1:
        lines = (f"  {full_name(row['label'], row['evaluation_id'])}: {row['description']}" for row in found)
        raise InputError("\n".join([f"{name} can mean several evaluations. Name one in full:", *lines]))
    key = found[0]["evaluation_id"]
    bring_back(home, [key])
    with open_names(home, config, watcher) as names:
        return [f"Brought back {names.of(key)}."]


def _consequences(names: Names, stored: StoredEvaluation) -> list[str]:
    sharers = [
        each
        for each in names.evaluations
        if each != stored and {*each.condition_ids} & {*stored.condition_ids}
    ]
    if not sharers:
        return []
    lines = [f"What it shares with {', '.join(names.of(each.evaluation_id) for each in sharers)} stays."]
    if not stored.remedy and any(each.remedy for each in sharers):
        lines.append("The table `remedies` needs the plain evaluation to say what a remedy gains.")
    return lines


def _publish(home: Home, config: Config, watcher: Watcher) -> None:
    for warning in publish(home, config=config).warnings if home.has_results else ():
        watcher.warn(warning)
