"""Takes the measures of each instruction that the suite judges."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from lostconv_assets.errors import Fault, LostconvError
from lostconv_assets.hashing import content_hash
from lostconv_assets.instructions.sets import InstructionSet
from lostconv_assets.instructions.suite import MIN_SHARDS
from lostconv_assets.records import FULL_MARKS, Instruction
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.sources import SourceAbsent

MOST_LISTED = 5
NOT_THE_BENCHMARKS = (
    "The id looks like the release's, but the benchmark has no such problem under it, as with a training "
    "split. It runs with no cross-check."
)


@dataclass
class Measures:
    values: dict[str, object] = field(default_factory=dict)
    """By check."""
    reasons: dict[str, str] = field(default_factory=dict)
    """What to tell the user if the suite fails that value."""
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    met_a_fault: bool = False
    """Another try could give another result."""

    def add(self, check: str, value: object, reason: str) -> None:
        self.values[check], self.reasons[check] = value, reason

    def add_finding(self, check: str, finding: str | None) -> None:
        if finding:
            self.add(check, finding, finding)


class Measurer:
    def __init__(self, instruction_set: InstructionSet, tasks: Mapping[str, Task]) -> None:
        self._set, self._tasks = instruction_set, tasks
        self._first_with_content: dict[str, int] = {}
        self._contents_by_id: dict[str, dict[str, int]] = defaultdict(dict)
        for position, each in enumerate(instruction_set.instructions, 1):
            self._first_with_content.setdefault(each.instruction_hash, position)
            self._contents_by_id[each.instruction_id].setdefault(each.instruction_hash, position)

    def measure(self, position: int) -> Measures:
        instruction, measures = self._set.instructions[position - 1], Measures()
        if position in self._set.unreadable:
            measures.add_finding("record_is_readable", self._set.unreadable[position])
            return measures
        named = f"there is no task named {instruction.task!r}" if instruction.task else "`task` is missing"
        measures.add("task_is_known", instruction.task, f"{named}; the tasks are {', '.join(self._tasks)}")
        self._among_the_others(position, instruction, measures)
        if task := self._tasks.get(instruction.task):
            _shards(task, instruction, measures)
            if problems := task.field_problems(instruction):
                measures.add_finding("task_fields_are_present", "; ".join(problems))
            else:
                scored = _source(task, instruction, measures, is_custom=self._set.origin == "custom")
                _reference(task, scored, measures)
        return measures

    def _among_the_others(self, position: int, instruction: Instruction, measures: Measures) -> None:
        contents = self._contents_by_id[instruction.instruction_id]
        other = next(
            (at for content, at in contents.items() if content != instruction.instruction_hash), None
        )
        reason = f"its id is also that of a different instruction, row {other} of the set"
        measures.add("instruction_id_is_unique", len(contents), reason)
        first = self._first_with_content[instruction.instruction_hash]
        reason = f"it repeats row {first} of the set, {self._set.instructions[first - 1].instruction_id}"
        measures.add("instruction_is_not_repeated", len({first, position}), reason)


def _shards(task: Task, instruction: Instruction, measures: Measures) -> None:
    shards = task.playable_shards(instruction)
    counted = "1 shard" if len(shards) == 1 else f"{len(shards)} shards"
    measures.add("has_enough_shards", len(shards), f"it has {counted}, and needs at least {MIN_SHARDS}")

    reused = _repeats((shard.shard_id, shard.shard_id) for shard in shards)
    measures.add("shard_ids_are_unique", len(reused), f"duplicate shard id: {_listed(i for i, _ in reused)}")

    empty = [shard.shard_id for shard in shards if task.is_empty(shard)]
    measures.add("no_shard_is_empty", len(empty), f"empty shard: {_listed(empty)}")

    repeated = _repeats(
        (shard.shard_id, content_hash([shard.text.casefold().split(), shard.fields]))
        for shard in shards
        if not task.is_empty(shard)
    )
    reason = _listed(f"shard {later} repeats shard {first}" for later, first in repeated)
    measures.add("no_shard_is_repeated", len(repeated), reason)


def _source(task: Task, instruction: Instruction, measures: Measures, is_custom: bool) -> Instruction:
    """Gives the instruction back, without its id if that would bring in another problem's reference."""
    try:
        mismatch = task.source_mismatch(instruction)
        if mismatch and is_custom:
            if task.is_another_problem(instruction):
                measures.warnings.append(NOT_THE_BENCHMARKS)
                return instruction.model_copy(update={"instruction_id": ""})
            mismatch = f"{mismatch.rstrip('.')}. If that is meant, give it a `task_id` of your own"
        measures.add_finding("matches_its_source_row", mismatch)
    except SourceAbsent as absent:
        measures.warnings.append(f"Not checked against the source benchmark: {absent}")
    return instruction


def _reference(task: Task, instruction: Instruction, measures: Measures) -> None:
    try:
        reference = task.reference_answer(instruction)
        if reference is not None:
            task.check_scorer()
        score = FULL_MARKS if reference is None else task.score(instruction, reference).score
        reason = f"its reference answer scores {score:g}, not {FULL_MARKS:g}"
        if score >= FULL_MARKS:
            measures.doubts = task.doubts(instruction)
    except (SourceAbsent, Fault) as error:
        score, reason = 0.0, str(error)
        measures.met_a_fault = isinstance(error, Fault)
    except LostconvError:
        raise
    except Exception as error:  # one row that breaks a scorer must not hide the others
        score, reason, measures.met_a_fault = 0.0, f"the scorer failed on its reference: {error!r}", True
    measures.add("reference_passes_the_scorer", score, reason)


def _repeats(keyed: Iterable[tuple[int, Hashable]]) -> list[tuple[int, int]]:
    """Each shard id whose key came before, with the id that had the key first."""
    first: dict[Hashable, int] = {}
    repeats = []
    for shard_id, key in keyed:
        if key in first:
            repeats.append((shard_id, first[key]))
        first.setdefault(key, shard_id)
    return repeats


def _listed(items: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(map(str, items)))
    more = f" and {len(distinct) - MOST_LISTED} more" if len(distinct) > MOST_LISTED else ""
    return ", ".join(distinct[:MOST_LISTED]) + more
