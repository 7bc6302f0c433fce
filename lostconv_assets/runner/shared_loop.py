"""The event loop, clients and limits that the models of a launch share while they run together."""

import asyncio
import threading
from collections.abc import Awaitable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from lostconv_assets.errors import Interrupted
from lostconv_assets.home import Home
from lostconv_assets.llm.routes import Routes
from lostconv_assets.runner.interrupts import CUT_SHORT


class SharedLoop:
    """All calls are made on one loop, in a thread of its own, and each model has a thread for the rest."""

    def __init__(self, home: Home) -> None:
        self.routes = Routes(home)
        self.turn = threading.Lock()
        """A model's thread holds it except while it waits. So Dagster, the warehouse and what the launch has
        loaded are used by one thread at a time, and only one model's tables are in memory."""
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self.loop = self._runner.get_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_abandoned = False
        self._thread = threading.Thread(target=self._serve, name="calls", daemon=True)
        self._thread.start()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Gives up the turn meanwhile."""
        self.turn.release()
        try:
            yield
        finally:
            self.turn.acquire()

    def run(self, work: Awaitable[None]) -> None:
        """For the thread that has the turn."""
        with self.waiting():
            try:
                asyncio.run_coroutine_threadsafe(self._cancellable(work), self.loop).result()
            except CancelledError:
                raise Interrupted(CUT_SHORT) from None

    def cancel(self, *, for_good: bool = False) -> None:
        """From any thread: gives up the calls in flight and, `for_good`, all later work too."""
        self._is_abandoned |= for_good
        self.loop.call_soon_threadsafe(lambda: [task.cancel() for task in self._tasks])

    def close(self) -> None:
        try:
            asyncio.run_coroutine_threadsafe(self.routes.close(), self.loop).result()
        finally:
            self.loop.call_soon_threadsafe(self.loop.stop)
            self._thread.join()

    async def _cancellable(self, work: Awaitable[None]) -> None:
        self._tasks.add(task := asyncio.ensure_future(work))
        if self._is_abandoned:
            task.cancel()
        try:
            await task
        finally:
            self._tasks.discard(task)

    def _serve(self) -> None:
        with self._runner:
            while True:
                # These end a loop, but here they are one model's fault, which its thread is told of.
                with suppress(KeyboardInterrupt, SystemExit):
                    self.loop.run_forever()
                    return
