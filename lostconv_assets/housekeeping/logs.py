"""Brings in another home's imported logs, as importing the same files would."""

from collections import Counter

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.housekeeping.holdings import stored_files
from lostconv_assets.housekeeping.transfer import copy_file
from lostconv_assets.interchange.catalogue import Catalogue
from lostconv_assets.interchange.storage import Imported, store_condition, store_evaluations
from lostconv_assets.prompts import Prompts
from lostconv_assets.runner.upgrade import check_scorable
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store import tables
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources

IN_ORDER = (tables.LOGS, tables.CONDITIONS, tables.TRANSCRIPTS, tables.EXTRACTED_ANSWERS, tables.SCORES)
"""The scores come last, and so show that a condition is whole."""


def merge_logs(home: Home, theirs: Home, watcher: Watcher) -> list[str]:
    """Says what was done, in sentences. The caller holds the import lock."""
    files = {table.name: stored_files(theirs, table, f"{tables.IMPORTED_PREFIX}*/*/*") for table in IN_ORDER}
    by_place = {
        (name, *path.with_suffix("").parts[-3:]): path for name in files for path in files[name].values()
    }
    added = Counter[str]()
    for path in files[tables.SCORES.name].values():
        place = path.with_suffix("").parts[-3:]
        if missing := [table.name for table in IN_ORDER if (table.name, *place) not in by_place]:
            raise LostconvError(f"{path} has no file in {', '.join(missing)}. Import those logs there again.")
        (condition,) = tables.CONDITIONS.read(by_place[tables.CONDITIONS.name, *place])
        known = {row["conversation_id"] for row in tables.SCORES.read(tables.SCORES.path(home, *place))}
        logs = tables.LOGS.read(by_place[tables.LOGS.name, *place])
        new = [Imported(**row) for row in logs if row["conversation_id"] not in known]
        if not known:
            for table in IN_ORDER:
                copy_file(by_place[table.name, *place], table.path(home, *place))
        elif new:
            sources = Sources.of(home)
            tasks = load_tasks(sources, Prompts())
            task = tasks[condition["task"]]
            check_scorable(home, task, {each.instruction_hash for each in new})
            store_condition(home, condition, task, new, Catalogue(home, sources, tasks, watcher))
        added[condition["model"]] += len(new)
    for model in added:
        store_evaluations(home, model)
    return [f"Added {count:,} of their imported logs of {model}." for model, count in added.items() if count]
