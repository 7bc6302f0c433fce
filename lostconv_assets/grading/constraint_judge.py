"""Asks the judge which of an instruction's facts a reply kept."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from lostconv_assets.json_reply import find_object
from lostconv_assets.records import Instruction, Shard
from lostconv_assets.tasks.base import Judge, Task

PROMPTS = "simulation/constraints"
RULING_START = re.compile(r'\{\s*"items"')


class _Item(BaseModel):
    id: int
    kept: bool | None


class _Ruling(BaseModel):
    items: list[_Item]


async def judge_constraints(
    judge: Judge, task: Task, instruction: Instruction, shards: Sequence[Shard], reply: str
) -> tuple[bool | None, ...]:
    """One call for all of `shards`. It is shown neither the reference nor the score."""
    items = [{"id": number, "item": shard.text} for number, shard in enumerate(shards, 1)]
    message = task.prompts.render(
        f"{PROMPTS}_turn",
        request=json.dumps([shard.text for shard in task.playable_shards(instruction)], ensure_ascii=False),
        items=json.dumps(items, ensure_ascii=False),
        reply=json.dumps(reply, ensure_ascii=False),
    )
    return await judge.ask(task.prompts.render(PROMPTS), message, lambda text: _parse(text, len(items)))


def _parse(text: str, n_items: int) -> tuple[bool | None, ...] | None:
    """None if the rulings differ, since one of them may be quoted from the reply under judgement."""
    rulings = set()
    for start in {0, *(found.start() for found in RULING_START.finditer(text))}:
        try:
            items = _Ruling.model_validate(find_object(text[start:], "items")).items
        except ValidationError:
            continue
        if sorted(item.id for item in items) == list(range(1, n_items + 1)):
            rulings.add(tuple(item.kept for item in sorted(items, key=lambda each: each.id)))
    return rulings.pop() if len(rulings) == 1 else None
