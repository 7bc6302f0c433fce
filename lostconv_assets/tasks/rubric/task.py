"""The rubric task: a model decides whether the reply meets every criterion."""

import json
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from lostconv_assets.errors import Fault
from lostconv_assets.records import FULL_MARKS, Instruction, Mark
from lostconv_assets.tasks.base import Judge, JudgedTask
from lostconv_assets.tasks.plain.task import PlainFields, PlainTask, Text, one_or_several
from lostconv_assets.tasks.rulings import Finding, read_ruling


class RubricFields(PlainFields):
    rubric: Annotated[list[Text], Field(min_length=1), BeforeValidator(one_or_several)]


class _Criterion(Finding, frozen=True):
    met: bool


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
        parse = partial(read_ruling, key="criteria", kind=_Criterion, n_items=len(criteria))
        ruling = await judge.ask(self.prompts.render("rubric/judge"), message, parse)
        return Mark(score=FULL_MARKS * all(each.met for each in ruling))
