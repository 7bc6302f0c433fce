"""A tiny task for checking validation: its answers are listed in a one-file benchmark."""

import json
from pathlib import Path

from pydantic import BaseModel

from lostconv_assets.errors import Fault
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Mark, Reading
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.sources import Source, Sources

ANSWERS = Source("answers", "Answers by id.", (), lambda sources: 0)


class Lookup(Task):
    name = "lookup"
    version = 1
    answer_description = "a number"

    class Fields(BaseModel):
        answer: str

    def system_prompt(self, instruction):
        return ""

    def full_message(self, instruction):
        return " ".join(shard.text for shard in instruction.shards)

    def candidates(self, reply):
        return [reply]

    def read(self, reply):
        return Reading(label="answer_attempt", answer=reply)

    def score(self, instruction, answer):
        if Path("scorer_is_down").exists():
            raise Fault("the scorer is down")
        if "needs" in instruction.fields:
            self.sources.file(ANSWERS, instruction.fields["needs"])
        return Mark(score=float("nan") if answer == "nan" else 100 * answer.isdigit())

    def sources_needed(self, instruction):
        return [ANSWERS]

    def source_mismatch(self, instruction):
        listed = json.loads(self.sources.file(ANSWERS, "answers.json").read_text())
        answer = instruction.fields["answer"]
        return None if listed.get(instruction.instruction_id, answer) == answer else "the answer differs"

    def reference_answer(self, instruction):
        return instruction.fields["answer"]

    def doubts(self, instruction):
        return ["gives it away"] if instruction.fields["answer"] in self.full_message(instruction) else []


def validate_lookups(spec, home, only_tasks=None):
    sources = Sources(home.downloads, may_download=False)
    return validate_set(
        load_set(spec, home), {"lookup": Lookup(sources, Prompts())}, sources, home, only_tasks
    )
