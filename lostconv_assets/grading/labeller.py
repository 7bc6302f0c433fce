"""The model labeller. It picks a label and one of the reply's candidates, and never sees the reference."""

import json
from collections.abc import Sequence
from typing import get_args

from lostconv_assets.calls import Call, Models, question
from lostconv_assets.dialogue import Turn
from lostconv_assets.grading.rules import candidates_of
from lostconv_assets.json_reply import find_object
from lostconv_assets.records import Label, Reading
from lostconv_assets.tasks.base import Task

PROMPTS = "simulation/labeller"
TRIES = 2


async def ask_labeller(task: Task, turns: Sequence[Turn], models: Models) -> Reading | None:
    """Label the last of `turns`; None if the model gives nothing usable."""
    latest = turns[-1]
    candidates = {
        f"c{number}": text for number, text in enumerate(candidates_of(task, latest.graded_text), 1)
    }
    content = task.prompts.render(
        f"{PROMPTS}_turn",
        answer_description=task.answer_description,
        user_messages=json.dumps([turn.said for turn in turns], ensure_ascii=False),
        reply=json.dumps(latest.graded_text, ensure_ascii=False),
        candidates=json.dumps(candidates, ensure_ascii=False),
    )
    messages = question(task.prompts.render(PROMPTS), content)
    for try_number in range(1, TRIES + 1):
        reply = await models.ask(Call("labeller", messages, latest.turn, try_number))
        if reading := _parse(reply.text, candidates):
            return reading
    return None


def _parse(text: str, candidates: dict[str, str]) -> Reading | None:
    said = find_object(text, "label") or {}
    label = str(said.get("label")).strip().lower()
    if label not in get_args(Label):
        return None
    chosen = str(said.get("candidate")).strip()
    answer = candidates.get(chosen.lower(), chosen if chosen in candidates.values() else None)
    is_none_chosen = "candidate" in said and chosen.lower() in ("none", "null", "")
    if label == "answer_attempt" and answer is None and candidates and not is_none_chosen:
        return None
    return Reading.model_validate({"label": label, "answer": answer})
