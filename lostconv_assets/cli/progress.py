"""Shows a launch's progress on standard error: a bar an activity on a terminal, plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from rich.live import Live
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    Task,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from lostconv_assets.cli.terminal import err
from lostconv_assets.text import plain

LINE_EVERY_SECONDS = 30


@dataclass
class _Activity:
    task: Task
    printed_at: float


_ACTIVITY: ContextVar[_Activity | None] = ContextVar("activity", default=None)


class _Count(MofNCompleteColumn):
    def render(self, task: Task) -> Text:
        return super().render(task) if task.total else Text()


class TerminalWatcher:
    def __init__(self) -> None:
        name = TextColumn("{task.description}", markup=False)
        columns = name, BarColumn(), _Count(), TimeRemainingColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=err)
        self._live: Live | None = None

    def say(self, message: str) -> None:
        err.print(plain(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        err.print(f"Warning: {plain(message)}", style="yellow", soft_wrap=True)

    def begin(self, activity: str, total: int | None) -> None:
        self._progress.add_task(plain(activity), total=total)
        _ACTIVITY.set(_Activity(self._progress.tasks[-1], time.monotonic()))
        self._show()

    def advance(self, count: int) -> None:
        if not (activity := _ACTIVITY.get()):
            return
        task = activity.task
        self._progress.advance(task.id, count)
        if task.total and time.monotonic() - activity.printed_at > LINE_EVERY_SECONDS:
            activity.printed_at = time.monotonic()
            if not err.is_terminal:
                self.say(f"{task.description}: {task.completed:,.0f} of {task.total:,.0f} conversations")

    def end(self) -> None:
        if not (activity := _ACTIVITY.get()):
            return
        _ACTIVITY.set(None)
        self._progress.remove_task(activity.task.id)
        with self.without_bars():
            if activity.task.total and err.is_terminal:
                err.print(self._progress.make_tasks_table([activity.task]))

    @contextmanager
    def without_bars(self) -> Iterator[None]:
        """Bars that are redrawn would overwrite what goes to standard output."""
        if self._live:
            self._live.stop()
            self._live = None
        try:
            yield
        finally:
            self._show()

    def _show(self) -> None:
        if err.is_terminal and self._progress.tasks and not self._live:
            self._live = Live(self._progress, console=err, transient=True)
            self._live.start(refresh=True)
