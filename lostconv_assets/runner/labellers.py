"""The model labeller. It picks a label and one of the reply's candidates, and never sees the reference."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from lostconv_assets.hashing import content_hash
from lostconv_assets.json_reply import find_object
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Label, Reading
from lostconv_assets.runner.reading import candidates_of
from lostconv_assets.runner.scene import Scene, Turn
from lostconv_assets.runner.speakers import Speaker

TRIES = 2


@dataclass(frozen=True)
class ModelLabeller:
    speaker: Speaker
    prompts: Prompts

    @cached_property
    def labeller_id(self) -> str:
        return content_hash([self.speaker.speaker_id, self.prompts.starting_with("simulation/labeller")])

    async def read(self, scene: Scene, turns: Sequence[Turn], grader_id: str) -> Reading | None:
        """Label the last of `turns`; None if the model gives nothing usable."""
        latest = turns[-1]
        candidates = {
            f"c{number}": text for number, text in enumerate(candidates_of(scene.task, latest.graded_text), 1)
        }
        content = self.prompts.render(
            "simulation/labeller_turn",
            answer_description=scene.task.answer_description,
            user_messages=json.dumps([turn.said for turn in turns], ensure_ascii=False),
            reply=json.dumps(latest.graded_text, ensure_ascii=False),
            candidates=json.dumps(candidates, ensure_ascii=False),
        )
        system_prompt = self.prompts.render("simulation/labeller")
        request = self.speaker.request(system_prompt, [{"role": "user", "content": content}])
        for try_number in range(1, TRIES + 1):
            reply = await scene.caller.ask(
                self.speaker, request, latest.turn, try_number=try_number, grader_id=grader_id
            )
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
