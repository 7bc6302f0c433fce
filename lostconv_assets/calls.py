"""How a conversation asks a model, without knowing who answers."""

from collections.abc import Coroutine, Generator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from lostconv_assets.records import Message, Reply, Role

Result = TypeVar("Result")


@dataclass(frozen=True)
class Call:
    """A request that a conversation waits for."""

    role: Role
    messages: list[Message]
    turn: int
    try_number: int = 1

    def __await__(self) -> Generator["Call", Reply, Reply]:
        """Suspends the conversation, and hands this call to whoever steps it."""
        return (yield self)


class Models(Protocol):
    """Answers the calls of one conversation."""

    async def ask(self, call: Call) -> Reply:
        """Raises `Fault` where this call fails, and `RunStopped` where every call would."""

    def has_reply(self, call: Call) -> bool:
        """Whether it was answered on an earlier run, and so costs nothing."""


class Suspending:
    """Answers no call itself: each one suspends the conversation."""

    async def ask(self, call: Call) -> Reply:
        return await call

    def has_reply(self, call: Call) -> bool:
        return False


def question(system_prompt: str, message: str) -> list[Message]:
    return with_system_prompt([{"role": "user", "content": message}], system_prompt)


def with_system_prompt(messages: list[Message], *parts: str | None) -> list[Message]:
    system = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": system}, *messages] if system else messages


def finish(work: Coroutine[Any, Any, Result]) -> Result:
    """The result of work that waits for nothing, with no event loop."""
    try:
        waited_for = work.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    work.close()
    raise RuntimeError(f"It waits for {waited_for!r}.")
