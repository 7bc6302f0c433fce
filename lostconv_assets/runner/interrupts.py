"""Ctrl-C and cancelling: the first signal lets paid calls land, and a second one does not wait."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable
from types import FrameType

from lostconv_assets.errors import Interrupted

GRACE_SECONDS = 20


async def interruptible(work: Awaitable[None], on_interrupt: Callable[[Interrupted], None]) -> None:
    if threading.current_thread() is not threading.main_thread():
        await work
        return
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
    deadlines: list[asyncio.TimerHandle] = []

    def interrupt() -> None:
        on_interrupt(Interrupted("Stopped by hand."))
        deadlines.append(loop.call_later(0 if deadlines else GRACE_SECONDS, task.cancel))

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(interrupt)

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        await task
    except asyncio.CancelledError:
        raise Interrupted("Stopped by hand. Every reply that arrived is saved; run again to go on.") from None
    finally:
        for deadline in deadlines:
            deadline.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
