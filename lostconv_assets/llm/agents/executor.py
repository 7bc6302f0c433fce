"""Runs the user's code: async code on an event loop that all agents share, and the rest on a thread each."""

import asyncio
import inspect
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from lostconv_assets.errors import Fault
from lostconv_assets.llm.keys import scrub


@cache
def _agents_loop() -> asyncio.AbstractEventLoop:
    """Not the loop of our calls: code that blocked that one could make paid replies time out."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            with suppress(KeyboardInterrupt, SystemExit):  # from a task of an agent's own
                loop.run_forever()

    threading.Thread(target=serve, name="agents", daemon=True).start()
    return loop


class Executor:
    """One thread for all its work, since an object such as a SQLite connection belongs to one."""

    def __init__(self, name: str, is_async: bool) -> None:
        self._name, self._is_async = name, is_async
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        if not is_async:
            # Not an executor's thread, which a call that never returns would keep from exiting.
            threading.Thread(target=self._serve, daemon=True).start()

    async def run(self, work: Callable[[], Any]) -> Any:
        """Raises `Fault` for whatever the code raises."""
        if self._is_async:
            return await self._on_their_loop(work)
        future: Future[Any] = Future()
        self._queue.put((work, future))
        result = await asyncio.wrap_future(future)
        return await self._on_their_loop(lambda: result) if inspect.isawaitable(result) else result

    def _on_their_loop(self, work: Callable[[], Any]) -> asyncio.Future[Any]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._awaited(work), _agents_loop()))

    async def _awaited(self, work: Callable[[], Any]) -> Any:
        result = self._guarded(work)
        try:
            return await result if inspect.isawaitable(result) else result
        except (Exception, SystemExit) as error:
            raise self._fault(error) from error
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise self._fault(error) from error  # a task of its own was cancelled, not ours

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        for work, future in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._guarded(work))
                except Fault as fault:
                    future.set_exception(fault)

    def _guarded(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise self._fault(error) from error

    def _fault(self, error: BaseException) -> Fault:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = scrub(f"{type(error).__name__}: {error}")
        return Fault(f"{self._name} raised {cause} ({Path(frame.filename).name}, line {frame.lineno}).")
