"""The math task."""

from functools import cached_property
from random import Random
from typing import Any

from lostconv_assets.records import FULL_MARKS, Instruction, Reading, Verdict
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.math import extract
from lostconv_assets.tasks.math.doubts import find_doubts
from lostconv_assets.tasks.math.fields import MathFields
from lostconv_assets.tasks.math.score import is_same_number, value_of
from lostconv_assets.tasks.math.source import GSM8K, read_rows, row_id
from lostconv_assets.tasks.sources import Source, is_copy


class MathTask(Task):
    name = "math"
    version = 2
    Fields = MathFields
    answer_description = "a single number that answers the user's problem"
    benchmarks = (GSM8K,)

    def system_prompt(self, instruction: Instruction) -> str:
        return self.prompts.render("math/system")

    def full_message(self, instruction: Instruction) -> str:
        return self.prompts.render("math/full", question=_fields(instruction).question)

    def candidates(self, reply: str) -> list[str]:
        return extract.candidates(reply)

    def read(self, reply: str) -> Reading:
        return extract.read(reply)

    def score(self, instruction: Instruction, answer: str) -> Verdict:
        if instruction.instruction_hash not in self._scored_fields:
            self._scored_fields[instruction.instruction_hash] = _fields(instruction)
        fields = self._scored_fields[instruction.instruction_hash]
        return Verdict(score=FULL_MARKS * is_same_number(answer, fields.final_answer, fields.question))

    def wrong_replies(self, instruction: Instruction, random: Random) -> list[str]:
        guesses = random.sample(range(10, 100), 3)
        return [f"I will assume the usual values for the rest. The answer is {guess}." for guess in guesses]

    def sources_needed(self, instruction: Instruction) -> list[Source]:
        return [GSM8K] if row_id(instruction.instruction_id) else []

    def source_mismatch(self, instruction: Instruction) -> str | None:
        if not (key := row_id(instruction.instruction_id)):
            return None
        if (row := self._rows.get(key)) is None:
            return f"GSM8K has no row {key}"
        fields = _fields(instruction)
        if fields.question.split() != str(row.get("question")).split():
            return f"the question differs from that of GSM8K row {key}"
        if fields.value != value_of(str(row.get("answer")).rpartition("####")[2]):
            return f"the answer differs from that of GSM8K row {key}"
        return None

    def is_another_problem(self, instruction: Instruction) -> bool:
        row = self._rows.get(str(row_id(instruction.instruction_id)), {})
        return not is_copy(_fields(instruction).question, str(row.get("question", "")))

    def reference_answer(self, instruction: Instruction) -> str:
        return _fields(instruction).final_answer

    def doubts(self, instruction: Instruction) -> list[str]:
        return find_doubts(_fields(instruction), instruction.shards)

    @cached_property
    def _scored_fields(self) -> dict[str, MathFields]:
        """Every number of every reply is scored, so the fields are parsed once."""
        return {}

    @cached_property
    def _rows(self) -> dict[str, dict[str, Any]]:
        return read_rows(self.sources)


def _fields(instruction: Instruction) -> MathFields:
    return MathFields.model_validate(instruction.fields)
