"""Finds the evaluations that an earlier scorer graded, and moves each to today's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from filelock import Timeout

from lostconv_assets.calls import on_own_loop
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.instructions.stored import stored_instructions
from lostconv_assets.prompts import Prompts
from lostconv_assets.runner.chunk import Chunk, stored_chunks
from lostconv_assets.runner.criteria_recovery import recover_criteria
from lostconv_assets.runner.gradings import Grading, grading_id
from lostconv_assets.runner.replacement import regrade
from lostconv_assets.runner.shared_scorer import SharedScorer
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.locks import model_lock
from lostconv_assets.store.tables import (
    EVALUATIONS,
    GRADINGS,
    IMPORTED_PREFIX,
    TRANSCRIPTS,
    Row,
)
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources


def regrade_home(
    home: Home, watcher: Watcher, at_hand: Mapping[str, Grading] | None = None, held: str | None = None
) -> bool:
    """Regrade all that was played here, with no call. True if anything was.

    `at_hand` is a launch's grading of each task. Its labeller and judge can be replayed from the journal.
    With `held`, only that model folder is regraded, and the caller has its lock.
    """
    tasks = load_tasks(Sources.of(home), Prompts())
    outdated = outdated_gradings(home, tasks)
    paths = defaultdict(list)
    for path, row in evaluations_under(home, outdated):
        folder = path.parent.parent.name
        if held in (None, folder) and not folder.startswith(IMPORTED_PREFIX):
            paths[folder, row["grading_id"]].append(path)
    if paths:
        watcher.say("Regrading the stored conversations with the new scorers. This calls no model.")
        home.locks.mkdir(parents=True, exist_ok=True)
    is_changed = recover_criteria(home, held)  # first, so that the marks carry them into a new grading
    for (folder, old_id), evaluations in paths.items():
        old = outdated[old_id]
        task = tasks[old["task"]]
        try:
            grading = _successor(old, SharedScorer(home, folder, task), (at_hand or {}).get(task.name))
            with nullcontext() if held else model_lock(home, folder):
                _regrade_evaluations(home, folder, evaluations, old_id, grading)
            is_changed = True
        except (Timeout, LostconvError) as error:
            cause = "Another run is using the model." if isinstance(error, Timeout) else error
            watcher.warn(f"The {task.name} scores in {folder} are still by an earlier scorer. {cause}")
    return is_changed


def outdated_gradings(home: Home, tasks: Mapping[str, Task]) -> dict[str, Row]:
    """The rows of `gradings` whose scorer has been replaced, by id."""
    rows = (row for path in GRADINGS.files(home) for row in GRADINGS.read(path))
    return {
        row["grading_id"]: row
        for row in rows
        if row["scorer_version"] and row["task"] in tasks
        if row["grading_id"] != grading_id(row["grader_id"], tasks[row["task"]])
    }


def evaluations_under(home: Home, gradings: Mapping[str, Row]) -> Iterator[tuple[Path, Row]]:
    """The rows of `evaluations` that name one of `gradings`, each with its file."""
    tasks = {row["task"] for row in gradings.values()}
    for path in EVALUATIONS.files(home):
        for row in EVALUATIONS.read(path) if path.parent.name in tasks else []:
            if row["grading_id"] in gradings:
                yield path, row


def check_scorable(home: Home, task: Task, instruction_hashes: set[str]) -> None:
    """Raises where regrading would only turn scores into faults, as when a database is missing."""
    task.check_scorer()
    stored = stored_instructions(home, task.name)
    if instruction_hashes - stored.keys():
        raise LostconvError(f"Some of their instructions are missing from {home.parquet}.")
    for instruction in (stored[key] for key in instruction_hashes):
        if task.sources_needed(instruction) and not task.field_problems(instruction):
            task.reference_answer(instruction)


def _successor(old: Row, scorer: SharedScorer, at_hand: Grading | None) -> Grading:
    if at_hand and at_hand.grader_id == old["grader_id"]:
        return replace(at_hand, scorer=scorer)
    grading = Grading(scorer, replaced=old)
    if grading.has_judge and old["scorer_version"] != scorer.task.scorer_version:
        raise LostconvError("`lostconv run` with the same judge regrades them from the journal.")
    return grading


def _regrade_evaluations(home: Home, folder: str, paths: list[Path], old_id: str, grading: Grading) -> None:
    rows = {path: row for path in paths for row in EVALUATIONS.read(path) if row["grading_id"] == old_id}
    conditions = {row["condition_id"] for row in rows.values()}
    chunks = [each for each in stored_chunks(home, folder) if each.condition_id in conditions]
    check_scorable(home, grading.task, _instruction_hashes(chunks))
    GRADINGS.update(GRADINGS.path(home, grading.grading_id), [grading.row()])
    if chunks:
        on_own_loop(regrade(chunks, old_id, grading))
    # Last, so that whatever a kill interrupts is found and done again.
    for path, row in rows.items():
        EVALUATIONS.write(path, [row | {"grading_id": grading.grading_id}])


def _instruction_hashes(chunks: list[Chunk]) -> set[str]:
    rows = (row for chunk in chunks for row in TRANSCRIPTS.read(chunk.transcripts, ["instruction_hash"]))
    return {row["instruction_hash"] for row in rows}
