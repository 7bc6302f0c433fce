"""The rubric task: a model decides whether the reply meets every criterion."""

import json
import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from lostconv_assets.errors import Fault
from lostconv_assets.json_reply import find_object
from lostconv_assets.records import FULL_MARKS, Instruction, Mark
from lostconv_assets.tasks.base import Judge, JudgedTask
from lostconv_assets.tasks.plain.task import PlainFields, PlainTask, Text, one_or_several

RULING_START = re.compile(r'\{\s*"criteria"')


class RubricFields(PlainFields):
    rubric: Annotated[list[Text], Field(min_length=1), BeforeValidator(one_or_several)]


class _Item(BaseModel):
    id: int
    met: bool


class _Ruling(BaseModel):
    criteria: list[_Item]


class RubricTask(PlainTask, JudgedTask):
    name = "rubric"
    version = 1
    Fields = RubricFields

    def grade(self, fields: RubricFields, answer: str) -> bool:
        raise Fault("The rubric task needs a judge. Name one with --judge or --helper.")

    async def judge(self, instruction: Instruction, answer: str, judge: Judge) -> Mark:
        fields: RubricFields = self.fields(instruction)
        criteria = [{"id": number, "criterion": text} for number, text in enumerate(fields.rubric, 1)]
        request = "\n\n".join(filter(None, [fields.system_prompt, fields.question]))
        message = self.prompts.render(
            "rubric/judge_turn",
            request=json.dumps(request, ensure_ascii=False),
            criteria=json.dumps(criteria, ensure_ascii=False),
            reply=json.dumps(answer, ensure_ascii=False),
        )
        are_met = await judge.ask(
            self.prompts.render("rubric/judge"), message, lambda text: _parse(text, len(criteria))
        )
        return Mark(score=FULL_MARKS * all(are_met))


def _parse(text: str, n_criteria: int) -> tuple[bool, ...] | None:
    """None if the rulings differ, since one of them may be quoted from the reply under judgement."""
    starts = {0, *(found.start() for found in RULING_START.finditer(text))}
    rulings = {_ruling(text[start:], n_criteria) for start in starts} - {None}
    return rulings.pop() if len(rulings) == 1 else None


def _ruling(text: str, n_criteria: int) -> tuple[bool, ...] | None:
    try:
        findings = sorted(_Ruling.model_validate(find_object(text, "criteria")).criteria, key=lambda f: f.id)
    except ValidationError:
        return None
    is_complete = [finding.id for finding in findings] == list(range(1, n_criteria + 1))
    return tuple(finding.met for finding in findings) if is_complete else None
