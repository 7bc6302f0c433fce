"""The actions task."""

import json
from functools import cached_property
from random import Random
from typing import Any

from pydantic import ValidationError

from lostconv_assets.records import FULL_MARKS, Instruction, Mark, Reading, Shard
from lostconv_assets.tasks.actions import extract
from lostconv_assets.tasks.actions.calls import parse_calls
from lostconv_assets.tasks.actions.constraints import keeps_values
from lostconv_assets.tasks.actions.doubts import find_doubts
from lostconv_assets.tasks.actions.fields import ActionsFields
from lostconv_assets.tasks.actions.reference import write_guess, write_reference
from lostconv_assets.tasks.actions.score import calls_match
from lostconv_assets.tasks.actions.source import BFCL, read_rows
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.sources import is_copy


class ActionsTask(Task):
    name = "actions"
    version = 2
    Fields = ActionsFields
    takes_tool_calls = True
    answer_description = "one set of function calls, such as [f(a=1), g(b=2)]"
    benchmarks = (BFCL,)

    def system_prompt(self, instruction: Instruction) -> str:
        functions = instruction.fields["function"]
        listed = [functions] if isinstance(functions, dict) else functions
        lines = "\n".join(json.dumps(function, ensure_ascii=False) for function in listed)
        # Weak models copy a made-up example, so it shows a real function.
        arguments = ", ".join(f"{name}=..." for name in listed[0].get("parameters", {}).get("required", []))
        example = f"{listed[0]['name']}({arguments})"
        return self.prompts.render("actions/system", functions=lines, example=example)

    def full_message(self, instruction: Instruction) -> str:
        return self.prompts.render("actions/full", question=_fields(instruction).fully_specified_question)

    def candidates(self, reply: str) -> list[str]:
        return extract.candidates(reply)

    def read(self, reply: str) -> Reading:
        return extract.read(reply)

    def score(self, instruction: Instruction, answer: str) -> Mark:
        is_right = calls_match(parse_calls(answer) or [], _fields(instruction).expected_calls)
        return Mark(score=FULL_MARKS * is_right)

    def wrong_replies(self, instruction: Instruction, random: Random) -> list[str]:
        call = write_guess(random.choice(_fields(instruction).function), random)
        return [f"[{call}]", f"[{call}, {call}]"]

    def keeps(self, instruction: Instruction, shard: Shard, answer: str) -> bool | None:
        return keeps_values(_fields(instruction), instruction.shards, shard, answer)

    def source_mismatch(self, instruction: Instruction) -> str | None:
        if not (key := BFCL.row_id(instruction.instruction_id)):
            return None
        if key not in self._rows:
            return f"BFCL has no row {key}"
        try:
            theirs = ActionsFields.model_validate(self._rows[key])
        except ValidationError:
            return f"BFCL row {key} is malformed"
        ours = _fields(instruction)
        if ours.fully_specified_question.split() != theirs.fully_specified_question.split():
            return f"the question differs from that of BFCL row {key}"
        if ours.reference_answer != theirs.reference_answer:
            return f"the answer differs from that of BFCL row {key}"
        if ours.function != theirs.function:
            return f"the functions differ from those of BFCL row {key}"
        return None

    def is_another_problem(self, instruction: Instruction) -> bool:
        row = self._rows.get(str(BFCL.row_id(instruction.instruction_id)))
        try:
            theirs = ActionsFields.model_validate(row).fully_specified_question
        except ValidationError:
            return row is None
        return not is_copy(_fields(instruction).fully_specified_question, theirs)

    def reference_answer(self, instruction: Instruction) -> str:
        return write_reference(_fields(instruction))

    def doubts(self, instruction: Instruction) -> list[str]:
        return find_doubts(_fields(instruction), instruction.shards)

    @cached_property
    def _rows(self) -> dict[str, dict[str, Any]]:
        return read_rows(self.sources)


def _fields(instruction: Instruction) -> ActionsFields:
    return ActionsFields.model_validate(instruction.fields)
