"""Tells an endpoint that will never answer from one that is still writing its first reply."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

QUIET_SECONDS = 6.0
"""After so long with no sign of life, the endpoint is probed."""
PROBE_SECONDS = 10.0

Probe = Callable[[], Coroutine[Any, Any, None]]
"""Asks for something quick, until it is cancelled, and calls `heard` if that comes."""


class Silence:
    """Watches an endpoint from its first call to its first sign of life."""

    def __init__(self) -> None:
        self.is_final = False
        """Neither a call nor the probe got a sign of life in time."""
        self._life = asyncio.Event()
        self._deadlines: set[asyncio.Timeout] = set()
        self._watch: asyncio.Task[None] | None = None

    @property
    def is_over(self) -> bool:
        return self._life.is_set() and not self.is_final

    def heard(self) -> None:
        self._life.set()

    @contextmanager
    def ending(self, deadline: asyncio.Timeout, probe: Probe, patience: float) -> Iterator[None]:
        """Brings `deadline` forward if the silence turns out final. `patience` multiplies the waits."""
        if not (self._watch or self._life.is_set()):
            self._watch = asyncio.create_task(self._listen(probe, patience))
        if self.is_final:
            deadline.reschedule(0)
        self._deadlines.add(deadline)
        try:
            yield
        finally:
            self._deadlines.discard(deadline)

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            await asyncio.wait([self._watch])

    async def _listen(self, probe: Probe, patience: float) -> None:
        if await self._hears_within(QUIET_SECONDS * patience):
            return
        probing = asyncio.create_task(probe())
        try:
            self.is_final = not await self._hears_within(PROBE_SECONDS * patience)
        finally:
            probing.cancel()
        if self.is_final:
            for deadline in self._deadlines:
                if not deadline.expired():
                    deadline.reschedule(0)

    async def _hears_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._life.wait(), seconds)
        return self._life.is_set()
