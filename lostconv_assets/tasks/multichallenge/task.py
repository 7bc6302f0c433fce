"""The multichallenge task."""

import json
import re
from typing import Literal

from pydantic import BaseModel

from lostconv_assets.errors import Fault
from lostconv_assets.json_reply import find_object
from lostconv_assets.records import FULL_MARKS, Instruction, Mark
from lostconv_assets.tasks.base import Judge, JudgedTask, Text
from lostconv_assets.tasks.multichallenge.source import MULTICHALLENGE
from lostconv_assets.tasks.scripted import ScriptedTask

RULING_START = re.compile(r'\{\s*"')


class MultiChallengeFields(BaseModel):
    axis: Text
    target_question: Text
    pass_criteria: Literal["yes", "no"] = "yes"


class MultiChallengeTask(ScriptedTask, JudgedTask):
    name = "multichallenge"
    version = 1
    Fields = MultiChallengeFields
    answer_description = "a reply to the user's last message"
    benchmarks = (MULTICHALLENGE,)
    has_partial_credit = False
    has_fixed_history = True

    def system_prompt(self, instruction: Instruction) -> str:
        return ""

    def full_message(self, instruction: Instruction) -> str:
        """Never sent; it measures whether the conversation fits a model's context."""
        return "\n\n".join(
            f"{shard.text}\n\n{shard.fields.get('reply') or ''}" for shard in instruction.shards
        )

    def score(self, instruction: Instruction, answer: str) -> Mark:
        raise Fault("The multichallenge task needs a judge. Name one with --judge or --helper.")

    async def judge(self, instruction: Instruction, answer: str, judge: Judge) -> Mark:
        fields = MultiChallengeFields.model_validate(instruction.fields)
        message = self.prompts.render(
            "multichallenge/judge_turn",
            question=json.dumps(fields.target_question, ensure_ascii=False),
            reply=json.dumps(answer, ensure_ascii=False),
        )
        verdict = await judge.ask(self.prompts.render("multichallenge/judge"), message, _parse)
        return Mark(score=FULL_MARKS * (verdict == fields.pass_criteria))

    def field_problems(self, instruction: Instruction) -> list[str]:
        problems = super().field_problems(instruction)
        replies = [shard.fields.get("reply") for shard in instruction.shards]
        if not all(isinstance(reply, str) and reply.strip() for reply in replies[:-1]) or any(replies[-1:]):
            problems.append("every shard but the last must have a `reply`, and the last must have none")
        return problems

    def reference_answer(self, instruction: Instruction) -> None:
        return None


def _parse(text: str) -> str | None:
    """None if the verdicts differ, since one of them may be quoted from the reply under judgement."""
    rulings = (find_object(text[found.start() :], "verdict") for found in RULING_START.finditer(text))
    verdicts = {str(ruling["verdict"]).strip().lower() for ruling in rulings if ruling} & {"yes", "no"}
    return verdicts.pop() if len(verdicts) == 1 else None
