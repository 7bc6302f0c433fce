"""Puts a task's questions to the judge model."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from lostconv_assets.calls import Call, Models, question
from lostconv_assets.errors import Fault
from lostconv_assets.tasks.base import Parsed

TRIES = 3


@dataclass(frozen=True)
class ModelJudge:
    name: str
    judge_id: str
    """Hashes the model and its prompts."""
    models: Models
    turn: int

    async def ask(self, system_prompt: str, message: str, parse: Callable[[str], Parsed | None]) -> Parsed:
        tries_left = TRIES
        for try_number in count(1):
            call = Call("judge", question(system_prompt, message), self.turn, try_number)
            # Broken replies in the journal are not counted, or a failed conversation could never go on.
            tries_left -= not self.models.has_reply(call)
            if (parsed := parse((await self.models.ask(call)).text)) is not None:
                return parsed
            if not tries_left:
                break
        raise Fault(f"The judge {self.name} gave no usable verdict in {TRIES} tries.")
