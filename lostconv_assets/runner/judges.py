"""Puts a task's questions to the judge model, through the journal."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from lostconv_assets.errors import Fault
from lostconv_assets.runner.calls import Caller
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.tasks.base import Parsed

TRIES = 3


@dataclass(frozen=True)
class ModelJudge:
    speaker: Speaker
    caller: Caller
    turn: int
    grader_id: str

    async def ask(self, system_prompt: str, message: str, parse: Callable[[str], Parsed | None]) -> Parsed:
        request = self.speaker.request(system_prompt, [{"role": "user", "content": message}])
        tries_left = TRIES
        for try_number in count(1):
            # Broken replies in the journal are not counted, or a failed conversation could never go on.
            tries_left -= not self.caller.has_paid(self.speaker, request, self.turn, try_number)
            reply = await self.caller.ask(
                self.speaker, request, self.turn, try_number=try_number, grader_id=self.grader_id
            )
            if (parsed := parse(reply.text)) is not None:
                return parsed
            if not tries_left:
                break
        raise Fault(f"The judge {self.speaker.model.name} gave no usable verdict in {TRIES} tries.")
