"""Shows a launch's progress on standard error: a bar on a terminal, plain lines in a log."""

import time

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from lostconv_assets.cli.terminal import err
from lostconv_assets.text import plain

LINE_EVERY_SECONDS = 30


class TerminalWatcher:
    def __init__(self) -> None:
        self._progress = Progress()
        self._printed_at = 0.0

    def say(self, message: str) -> None:
        err.print(plain(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        err.print(f"Warning: {plain(message)}", style="yellow", soft_wrap=True)

    def begin(self, activity: str, total: int | None) -> None:
        name = TextColumn("{task.description}", markup=False)
        counts = [MofNCompleteColumn(), TimeRemainingColumn()] if total else []
        self._progress = Progress(
            name, BarColumn(), *counts, TimeElapsedColumn(), console=err, transient=not total
        )
        self._progress.add_task(plain(activity), total=total)
        self._printed_at = time.monotonic()
        if err.is_terminal:
            self._progress.start()

    def advance(self, count: int) -> None:
        task = self._progress.tasks[0]
        self._progress.advance(task.id, count)
        if not err.is_terminal and time.monotonic() - self._printed_at > LINE_EVERY_SECONDS:
            self._printed_at = time.monotonic()
            self.say(f"{task.description}: {task.completed:,.0f} of {task.total:,.0f} conversations")

    def end(self) -> None:
        if err.is_terminal:
            self._progress.stop()
