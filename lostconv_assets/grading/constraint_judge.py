"""Asks the judge which of an instruction's facts a reply kept."""

import json
from collections.abc import Sequence
from functools import partial

from lostconv_assets.records import Instruction, Shard
from lostconv_assets.tasks.base import Judge, Task
from lostconv_assets.tasks.rulings import Finding, read_ruling

PROMPTS = "simulation/constraints"


class _Fact(Finding, frozen=True):
    kept: bool | None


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
    parse = partial(read_ruling, key="items", kind=_Fact, n_items=len(items))
    return tuple(each.kept for each in await judge.ask(task.prompts.render(PROMPTS), message, parse))
