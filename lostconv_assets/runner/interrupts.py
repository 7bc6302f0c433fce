"""Ctrl-C and cancelling: the first signal lets paid calls land, and a second one does not wait."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from lostconv_assets.errors import Interrupted

GRACE_SECONDS = 20
STOPPING = "Stopping once the calls in flight are saved. Press Ctrl-C again to stop now."
CUT_SHORT = "Stopped by hand. Every reply that arrived is saved; run again to go on."


@contextmanager
def handling_signals(handle: Callable[[], object]) -> Iterator[None]:
    """Ctrl-C, SIGTERM and the closing of the terminal, which only the main thread can get."""
    is_main = threading.current_thread() is threading.main_thread()
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]  # as under nohup
    numbers = [signal.SIGINT, signal.SIGTERM, *hangup] if is_main else []
    previous = {number: signal.signal(number, lambda *_: handle()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


async def interruptible(work: Awaitable[None], on_interrupt: Callable[[Interrupted], None]) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
    deadlines: list[asyncio.TimerHandle] = []

    def interrupt() -> None:
        on_interrupt(Interrupted("Stopped by hand."))
        deadlines.append(loop.call_later(0 if deadlines else GRACE_SECONDS, task.cancel))

    try:
        with handling_signals(lambda: loop.call_soon_threadsafe(interrupt)):
            await task
    except asyncio.CancelledError:
        raise Interrupted(CUT_SHORT) from None
    finally:
        for deadline in deadlines:
            deadline.cancel()
