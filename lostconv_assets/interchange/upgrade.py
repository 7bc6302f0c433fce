"""Scores the imported logs again where an earlier scorer, or earlier rules for logs, scored them."""

from filelock import FileLock

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.interchange.catalogue import Catalogue
from lostconv_assets.interchange.grades import LOG_RULES
from lostconv_assets.interchange.storage import store_condition, store_evaluations
from lostconv_assets.prompts import Prompts
from lostconv_assets.runner.upgrade import check_scorable, evaluations_under, outdated_gradings
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.originals import keep_originals
from lostconv_assets.store.parquet import read_notes
from lostconv_assets.store.tables import CONDITIONS, IMPORTED_PREFIX, LOGS, SCORES
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources


def regrade_imports(home: Home, watcher: Watcher) -> bool:
    """True if any was regraded."""
    if home.imports.exists():
        keep_originals(home)  # or those that were deleted from parquet/ would come back with old scores
    sources = Sources.of(home)
    tasks = load_tasks(sources, Prompts())
    catalogue = Catalogue(home, sources, tasks, watcher)
    places = {
        (folder, row["task"], row["condition_id"])
        for path, row in evaluations_under(home, outdated_gradings(home, tasks))
        if (folder := path.parent.parent.name).startswith(IMPORTED_PREFIX)
    }
    for path in LOGS.files(home):
        place = (path.parent.parent.name, path.parent.name, path.stem)
        notes = read_notes(SCORES.path(home, *place))
        if notes and notes.get("log_rules") != LOG_RULES and place[1] in tasks:
            places.add(place)
    is_changed = False
    for place in sorted(places):
        (condition,) = CONDITIONS.read(CONDITIONS.path(home, *place))
        task, logs = tasks[condition["task"]], LOGS.read(LOGS.path(home, *place), ["instruction_hash"])
        try:
            check_scorable(home, task, {row["instruction_hash"] for row in logs})
        except LostconvError as error:
            watcher.warn(f"The {task.name} logs of {condition['model']} keep an earlier scorer. {error}")
            continue
        with FileLock(home.locks / "import.lock"):
            store_condition(home, condition, task, [], catalogue)
            store_evaluations(home, condition["model"])
        is_changed = True
    return is_changed
