"""Whoever is following a launch: a terminal, or Dagster's log."""

from typing import Protocol


class Watcher(Protocol):
    """Models that run together each have an activity. `advance` and `end` are about the one that was begun
    in their `contextvars` context."""

    def say(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def begin(self, activity: str, total: int | None) -> None: ...

    def advance(self, count: int) -> None: ...

    def end(self) -> None: ...
