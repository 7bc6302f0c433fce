"""Builds again the conditions and gradings that a stored evaluation was played under."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lostconv_assets.blame.options import BlameOptions
from lostconv_assets.blame.subject import Lost, Subject
from lostconv_assets.config.file import Config
from lostconv_assets.config.options import Preset, RunOptions
from lostconv_assets.errors import InputError
from lostconv_assets.instructions.stored import stored_instructions
from lostconv_assets.records import Instruction
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.launch_records import read_launches
from lostconv_assets.runner.plan import Selected
from lostconv_assets.runner.planner import make_plan
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher

SETTINGS = ["full", "concat", "sharded"]
ENDPOINT = ("api_base", "api_key_env")


class StoredLaunch(Launch):
    """It selects the stored instructions of the lost conversations, since their files may have changed."""

    def __init__(self, spec: RunSpec, watcher: Watcher, subject: Subject) -> None:
        super().__init__(spec, watcher)
        self._subject = subject
        # Which replay comes next depends on the last, so they cannot go in waves.
        live = self.config.unbatched(self.options, subject.evaluation.model)
        self.was_batched, self.options = live != self.options, live

    @cached_property
    def selection(self) -> dict[str, list[Selected]]:
        selection = {}
        for task in sorted({each.task for each in self._subject.lost}):
            if task not in self.tasks:
                raise InputError(f"The task {task} is no longer installed.")
            hashes = {each.instruction_hash for each in self._subject.lost if each.task == task}
            stored = stored_instructions(self.home, task)
            if hashes - stored.keys():
                raise InputError(f"Some of its instructions are missing from {self.home.parquet}.")
            selection[task] = [Selected(stored[key], []) for key in sorted(hashes)]
        return selection


@dataclass(frozen=True)
class Restored:
    launch: Launch
    conditions: Mapping[tuple[str, str], Condition]
    """By task and setting."""
    gradings: Mapping[str, Grading]
    """By task."""

    def instruction(self, lost: Lost) -> Instruction:
        selected = (each.instruction for each in self.launch.selection[lost.task])
        return next(each for each in selected if each.instruction_hash == lost.instruction_hash)


def restore(subject: Subject, asked: BlameOptions, spec: RunSpec, watcher: Watcher) -> Restored:
    """The ids prove that all is sent and graded as it was: they hash it."""
    objections = []
    for options, config in _candidates(subject, asked, spec, watcher):
        try:
            own_spec = spec.model_copy(update={"options": options, "config": config})
            restored = _matched(subject, launch := StoredLaunch(own_spec, watcher, subject))
        except InputError as error:
            objections.append(str(error))
            continue
        if launch.was_batched:
            watcher.warn(f"{subject.name} ran in batches. Replays are live calls, at the full price.")
        return restored
    raise InputError(f"{subject.name} cannot be played again as it was. {objections[0]}")


def _candidates(
    subject: Subject, asked: BlameOptions, spec: RunSpec, watcher: Watcher
) -> Iterator[tuple[RunOptions, Config]]:
    """The options of its launches, the latest first; then today's defaults, for one that has no record."""
    stored, config = subject.evaluation, spec.config
    given = RunOptions(**asked.model_dump(include={*ENDPOINT, "concurrency", "prompts"})).anchored(
        config.folder
    )
    own: dict[str, Any] = given.model_dump(exclude_none=True) | {
        "settings": SETTINGS,
        "tasks": None,
        "remedies": [stored.remedy] if stored.remedy else None,
        "personas": [stored.persona] if stored.persona else None,
        "budget": config.complete(RunOptions(budget=asked.budget)).budget,
        "retry_unreadable": asked.retry_unreadable,
    }
    for record in reversed(read_launches(spec.home, watcher.warn)):
        if stored.evaluation_id in record.evaluation_ids and record.kind != "blame":
            # A key never goes to an address that another home chose, nor unasked to a new one.
            unset = ["experiment", *(ENDPOINT if record.is_merged or asked.api_base else ())]
            # The record holds what the defaults and the experiment gave then, so today's must add nothing.
            defaults = Preset(**record.config.get("defaults", {}))
            yield (
                record.options.model_copy(update=dict.fromkeys(unset) | own),
                config.model_copy(update={"defaults": defaults}),
            )
    yield RunOptions(instructions=[subject.instruction_set], snapshot=stored.snapshot, **own), config


def _matched(subject: Subject, launch: Launch) -> Restored:
    plan = make_plan(launch, subject.evaluation.model)
    wanted = {each.condition_id for each in subject.lost}
    found = (each for each in plan.evaluations if wanted <= {one.condition_id for one in each.conditions})
    if (evaluation := next(found, None)) is None:
        has_changed = subject.evaluation.assistant_id not in {
            each.assistant.speaker_id for each in plan.evaluations
        }
        raise InputError(
            f"The id or settings of {subject.evaluation.model} are not those that it was run with."
            if has_changed
            else "Its prompts, user or remedy are not those that it was run with."
        )
    if any(plan.gradings[each.task].grading_id != each.grading_id for each in subject.lost):
        raise InputError("Its labeller, judge or scorer is not the one that graded it.")
    conditions = {(each.task.name, each.setting.name): each for each in evaluation.conditions}
    return Restored(launch, conditions, plan.gradings)
