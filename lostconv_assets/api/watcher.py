"""Shows a launch's progress in a notebook or a script."""

import sys
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass

from lostconv_assets.text import plain

REDRAW_SECONDS = 0.2
LINE_EVERY_SECONDS = 30.0
BAR_WIDTH = 30


@dataclass(eq=False)
class _Activity:
    name: str
    total: int
    done: int = 0


_ACTIVITY: ContextVar[_Activity | None] = ContextVar("activity", default=None)


class PythonWatcher:
    """A bar that is redrawn in place in a notebook or terminal, and plain lines in a log.

    A notebook can redraw only one line, so models that run together share the bar until each ends.
    """

    def __init__(self) -> None:
        self._is_live = "ipykernel" in sys.modules or sys.stderr.isatty()
        self._under_way: list[_Activity] = []
        self._drawn_at, self._open_width = 0.0, 0
        self._writing = threading.RLock()

    def say(self, message: str) -> None:
        with self._writing:
            self._close_line()
            _write(plain(message) + "\n")

    def warn(self, message: str) -> None:
        self.say(f"Warning: {message}")

    def begin(self, activity: str, total: int | None) -> None:
        _ACTIVITY.set(begun := _Activity(plain(activity), total) if total else None)
        if begun:
            self._under_way = [*self._under_way, begun]
            self._draw(self._under_way)

    def advance(self, count: int) -> None:
        if activity := _ACTIVITY.get():
            activity.done += count
            if time.monotonic() - self._drawn_at > (REDRAW_SECONDS if self._is_live else LINE_EVERY_SECONDS):
                self._draw(self._under_way)

    def end(self) -> None:
        if activity := _ACTIVITY.get():
            _ACTIVITY.set(None)
            self._under_way = [each for each in self._under_way if each is not activity]
            with self._writing:
                self._draw([activity])
                self._close_line()

    def _draw(self, activities: list[_Activity]) -> None:
        done, total = sum(each.done for each in activities), sum(each.total for each in activities)
        name = activities[0].name if len(activities) == 1 else f"{len(activities)} models"
        line = (
            f"{name} [{'#' * (BAR_WIDTH * done // total):<{BAR_WIDTH}}] {done:,} of {total:,} conversations"
        )
        with self._writing:
            _write(f"\r{line:<{self._open_width}}" if self._is_live else f"{line}\n")
            self._drawn_at, self._open_width = time.monotonic(), len(line) * self._is_live

    def _close_line(self) -> None:
        if self._open_width:
            _write("\n")
            self._open_width = 0


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
