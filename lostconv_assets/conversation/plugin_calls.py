"""Runs a remedy's or a user's own code, so that nothing which goes wrong in it is scored."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Protocol

from lostconv_assets.calls import Call, Models, Result, question
from lostconv_assets.errors import Fault, LostconvError
from lostconv_assets.llm.keys import scrub
from lostconv_assets.records import Role


class Ask(Protocol):
    async def __call__(self, system_prompt: str, message: str) -> str:
        """A model's reply; empty if it was refused. A question repeated in a turn gets the same reply."""


async def run_plugin(
    work: Callable[[Ask], Awaitable[Result]], role: Role, name: str, models: Models | None, turn: int
) -> Result:
    """`models` is None for a plugin that has said that it asks none."""
    halts: list[LostconvError] = []
    replies: dict[tuple[str, str], str] = {}
    under_way: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ask(system_prompt: str, message: str) -> str:
        if models is None:
            raise Fault(f"The {role} {name} asks a model, but its calls_a_turn is 0.")
        # The journal has one id for a question, so it is asked once, even where it is asked twice at once.
        async with under_way[key := (system_prompt, message)]:
            if halts:
                raise halts[0]
            if key not in replies:
                try:
                    replies[key] = (await models.ask(Call(role, question(*key), turn))).text
                except LostconvError as error:
                    halts.append(error)
                    raise
        return replies[key]

    try:
        result = await work(ask)
    except Fault as error:
        halts.append(error)
    except (Exception, SystemExit) as error:  # a plugin's bug must not end a paid run
        halts.append(Fault(f"The {role} {name} failed: {scrub(repr(error))}"))
    for lock in list(under_way.values()):  # a call that it left in flight is paid for, so it must land
        async with lock:
            pass
    # Also where the plugin caught it, or an outage or a spent budget would pass for its result.
    if halts:
        raise halts[0]
    return result
