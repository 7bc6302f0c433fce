"""Runs a remedy's or a user's own code, so that nothing which goes wrong in it is scored."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from lostconv_assets.calls import Call, Models, Result, question
from lostconv_assets.errors import Fault, LostconvError
from lostconv_assets.llm.keys import scrub
from lostconv_assets.records import Role


class Ask(Protocol):
    async def __call__(self, system_prompt: str, message: str) -> str:
        """A model's reply; empty if it was refused. Within a conversation, a question is paid for once."""


async def run_plugin(
    work: Callable[[Ask], Awaitable[Result]], role: Role, name: str, models: Models | None, turn: int
) -> Result:
    """`models` is None for a plugin that has said that it asks none."""
    halts: list[LostconvError] = []

    async def ask(system_prompt: str, message: str) -> str:
        if models is None:
            raise Fault(f"The {role} {name} asks a model, but its calls_a_turn is 0.")
        try:
            return (await models.ask(Call(role, question(system_prompt, message), turn))).text
        except LostconvError as error:
            halts.append(error)
            raise

    try:
        result = await work(ask)
    except Fault as error:
        halts.append(error)
    except (Exception, SystemExit) as error:  # a plugin's bug must not end a paid run
        halts.append(Fault(f"The {role} {name} failed: {scrub(repr(error))}"))
    # Also where the plugin caught it, or an outage or a spent budget would pass for its result.
    if halts:
        raise halts[0]
    return result
