"""Finds the instruction that a log names."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.stored import stored_instructions
from lostconv_assets.instructions.validation import sources_needed, store_validation, validate_set
from lostconv_assets.interchange.record import Log
from lostconv_assets.records import Instruction
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.tables import INSTRUCTIONS
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.sources import Sources

Key = tuple[str, str]
"""A task and an instruction id."""


class NotImported(Exception):
    """The message is the reason, which many conversations can share."""


class Catalogue:
    def __init__(self, home: Home, sources: Sources, tasks: Mapping[str, Task], watcher: Watcher) -> None:
        self._home, self._sources, self._tasks, self._watcher = home, sources, tasks, watcher
        self._known: set[Key] = set()
        self._valid: dict[Key, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """The sets that hold each content."""
        self._contents: dict[str, Instruction] = {}

    def load(self, specs: Sequence[str] | None, wanted: Collection[Key]) -> None:
        if specs:
            self._add_sets(specs, wanted)
            return
        self._add_stored(wanted)
        if any(key not in self._known for key in wanted):
            try:
                self._add_sets(["released"], wanted)
            except DownloadFailed as error:
                self._watcher.warn(str(error))

    def find(self, log: Log) -> tuple[Instruction, set[str]]:
        """The instruction, and the sets that hold it."""
        key = (log.task, log.task_id)
        if key not in self._known:
            raise NotImported("the instruction is unknown")
        if not (versions := self._valid[key]):
            raise NotImported("the instruction is set aside (`lostconv validate` says why)")
        played = log.lostconv.instruction_hash
        if played and played not in versions:
            raise NotImported("the instruction has been edited since they were played")
        if not played and len(versions) > 1:
            raise NotImported("several instructions have that id (choose one set with --instructions)")
        instruction_hash = played or next(iter(versions))
        return self._contents[instruction_hash], versions[instruction_hash]

    def instruction(self, task: str, instruction_hash: str) -> Instruction:
        """Of a conversation that was imported earlier, perhaps with another set."""
        if instruction_hash not in self._contents:
            self._contents |= stored_instructions(self._home, task)
        if instruction_hash not in self._contents:
            raise InputError(f"The instruction {instruction_hash} is missing from {self._home.parquet}.")
        return self._contents[instruction_hash]

    def _add_stored(self, wanted: Collection[Key]) -> None:
        for task in {task for task, _ in wanted}:
            for path in INSTRUCTIONS.files(self._home):
                for row in INSTRUCTIONS.read(path) if path.stem == task else []:
                    if (task, row["instruction_id"]) in wanted:
                        instruction = Instruction.model_validate_json(row["instruction_json"])
                        self._add(instruction, row["instruction_set"], row["is_valid"])

    def _add_sets(self, specs: Sequence[str], wanted: Collection[Key]) -> None:
        for instruction_set in [load_set(spec, self._home) for spec in specs]:
            held = {(each.task, each.instruction_id) for each in instruction_set.instructions}
            needed = {task: self._tasks[task] for task, _ in held.intersection(wanted)}
            if not needed:
                continue
            for source in sources_needed([instruction_set], needed):
                with suppress(DownloadFailed):  # validation says what its absence costs
                    self._sources.fetch(source)
            validation = validate_set(instruction_set, self._tasks, self._sources, self._home, needed)
            for warning in validation.warnings:
                self._watcher.warn(warning)
            store_validation(validation, self._home)
            for row in validation.rows:
                self._add(row.instruction, validation.set_name, row.is_valid)

    def _add(self, instruction: Instruction, set_name: str, is_valid: bool) -> None:
        key = (instruction.task, instruction.instruction_id)
        self._known.add(key)
        if is_valid:
            self._valid[key][instruction.instruction_hash].add(set_name)
            self._contents[instruction.instruction_hash] = instruction
