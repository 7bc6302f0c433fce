"""Shows a launch's progress in a notebook or a script."""

import sys
import time

from lostconv_assets.text import plain

REDRAW_SECONDS = 0.2
LINE_EVERY_SECONDS = 30.0
BAR_WIDTH = 30


class PythonWatcher:
    """A bar that is redrawn in place in a notebook or terminal, and plain lines in a log."""

    def __init__(self) -> None:
        self._is_live = "ipykernel" in sys.modules or sys.stderr.isatty()
        self._activity, self._total, self._done, self._drawn_at = "", 0, 0, 0.0
        self._is_line_open = False

    def say(self, message: str) -> None:
        self._write("\n" * self._is_line_open + plain(message) + "\n")

    def warn(self, message: str) -> None:
        self.say(f"Warning: {message}")

    def begin(self, activity: str, total: int | None) -> None:
        self._activity, self._total, self._done = plain(activity), total or 0, 0
        self._draw()

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() - self._drawn_at > (REDRAW_SECONDS if self._is_live else LINE_EVERY_SECONDS):
            self._draw()

    def end(self) -> None:
        self._draw()
        self._write("\n" * self._is_line_open)

    def _draw(self) -> None:
        self._drawn_at = time.monotonic()
        if self._total:
            bar = "#" * (BAR_WIDTH * self._done // self._total)
            line = f"{self._activity} [{bar:<{BAR_WIDTH}}] {self._done:,} of {self._total:,} conversations"
            self._write(f"\r{line}" if self._is_live else f"{line}\n")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
        self._is_line_open = bool(text) and not text.endswith("\n")
