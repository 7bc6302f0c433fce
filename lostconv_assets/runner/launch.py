"""What the models of one launch share: options, instructions and budget."""

from copy import copy
from functools import cached_property
from itertools import product
from pathlib import Path

from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.config.options import DEFAULT_BUDGET_USD, Arm, RunOptions
from lostconv_assets.conversation.settings.registry import settings
from lostconv_assets.conversation.users.registry import users
from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import FIRST_LOOK, InstructionSet, load_set
from lostconv_assets.instructions.validation import Validation, sources_needed, validate_set
from lostconv_assets.llm.budget import Budget
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.runner.plan import Selected
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Source, Sources

OUR_DEFAULTS = RunOptions(
    instructions=["starter"], settings=["full", "concat", "sharded"], budget=DEFAULT_BUDGET_USD
)


class Launch:
    def __init__(self, spec: RunSpec, watcher: Watcher) -> None:
        self.spec, self.watcher, self.home = spec, watcher, spec.home
        self.config = config = spec.config
        self.options = config.complete(spec.options).over(OUR_DEFAULTS)
        self.sources = Sources.of(self.home)
        self.prompts = Prompts(Path(self.options.prompts) if self.options.prompts else None)
        self.tasks = load_tasks(self.sources, self.prompts, bool(self.options.native_tools))
        self.budget = Budget(self.options.budget or 0.0, self.home.ledgers / spec.ledger)
        self.users, known = users(self.prompts), settings()
        named = [known.get(name) for name in _known("setting", self.options.settings, known.names)]
        continued = [setting.continues for setting in named if setting.continues]
        self.settings = [setting for setting in continued if setting not in named] + named
        self.arms = config.experiment(self.options.experiment).arms or config.defaults.arms or [Arm()]
        self._named_tasks = _known("task", self.options.tasks, list(self.tasks))
        for name, setting in product(self._named_tasks, self.settings):
            if not setting.suits(self.tasks[name]):
                raise InputError(
                    f"The {name} task has no {setting.name} setting: its shards keep their form."
                )
        self._fetched: set[str] = set()
        self._warned: set[str] = set()

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.watcher.warn(message)

    def with_snapshot(self, snapshot: str | None) -> "Launch":
        """It shares this one's budget, and the instructions that this one has loaded so far."""
        launch = copy(self)
        launch.options = self.options.model_copy(update={"snapshot": snapshot})
        return launch

    def is_demonstration(self, model: str) -> bool:
        return model == EMBEDDED_MODEL and self.options.instructions in ([FIRST_LOOK], ["starter"])

    @cached_property
    def sets(self) -> list[InstructionSet]:
        loaded = (load_set(spec, self.home, self._named_tasks) for spec in self.options.instructions or [])
        return list({instruction_set.name: instruction_set for instruction_set in loaded}.values())

    @cached_property
    def requested_tasks(self) -> list[str]:
        instructions = (instruction for each in self.sets for instruction in each.instructions)
        present = {instruction.task for instruction in instructions if self._has_the_shards(instruction)}
        suited = [name for name, task in self.tasks.items() if all(s.suits(task) for s in self.settings)]
        unsuited = [name for name in self.tasks if name in present and name not in suited]
        if unsuited and not self._named_tasks:
            self.watcher.say(f"Leaving out {', '.join(unsuited)}: not every chosen setting applies there.")
        return self._named_tasks or [name for name in suited if name in present]

    @cached_property
    def needed_sources(self) -> list[Source]:
        return sources_needed(self.sets, {name: self.tasks[name] for name in self.requested_tasks})

    def fetch(self, source: Source) -> None:
        """A source that cannot be had is a warning here; validation decides what that costs."""
        if source.name not in self._fetched:
            self._fetched.add(source.name)
            try:
                self.sources.fetch(source)
            except DownloadFailed as error:
                self.watcher.warn(str(error))

    @cached_property
    def validations(self) -> list[tuple[InstructionSet, Validation]]:
        for source in self.needed_sources:
            self.fetch(source)
        only_tasks = self._named_tasks or None
        return [
            (each, validate_set(each, self.tasks, self.sources, self.home, only_tasks)) for each in self.sets
        ]

    @cached_property
    def selection(self) -> dict[str, list[Selected]]:
        """The valid instructions to run, by task. `limit` takes the first ones of each set."""
        selection = {}
        for task in self.requested_tasks:
            chosen: dict[str, Selected] = {}
            for each, validation in self.validations:
                valid = [
                    row.instruction
                    for row in validation.rows
                    if row.is_valid and row.instruction.task == task and self._has_the_shards(row.instruction)
                ]
                for instruction in valid[: self.options.limit]:
                    selected = chosen.setdefault(instruction.instruction_hash, Selected(instruction, []))
                    selected.instruction_sets.append(each.name)
            selection[task] = list(chosen.values())
        return selection

    def _has_the_shards(self, instruction: Instruction) -> bool:
        return self.options.n_shards in (None, len(instruction.shards))

    @property
    def obstacle(self) -> str | None:
        """Why nothing may run: a requested task has no valid instruction."""
        if self.options.n_shards and not (self.selection and all(self.selection.values())):
            return f"A requested task has no valid instruction of exactly {self.options.n_shards} shards."
        if not self.selection:
            return f"No instruction is of a known task. The tasks are: {', '.join(self.tasks)}."
        if empty := [task for task, selected in self.selection.items() if not selected]:
            return (
                f"There is no valid instruction for {', '.join(empty)}, so nothing was run. "
                "Mend the rows that were set aside, or choose the other tasks with --task."
            )
        return None


def _known(kind: str, names: list[str] | None, known: list[str]) -> list[str]:
    if names == []:
        raise InputError(f"The list of {kind}s is empty.")
    for name in names or []:
        if name not in known:
            raise InputError(f"There is no {kind} named {name!r}. The {kind}s are: {', '.join(known)}.")
    return list(dict.fromkeys(names or []))
