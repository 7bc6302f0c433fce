"""Runs the models of a launch at the same time."""

import resource
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress

from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.llm.ids import LOCAL, OLLAMA, PYTHON, split_id
from lostconv_assets.runner import interrupts
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.plan import model_folder
from lostconv_assets.runner.shared_loop import SharedLoop

POLL_SECONDS = 0.1
PARTING_SECONDS = 3
"""After a second Ctrl-C, for the runs to record that they were cancelled."""
OPEN_FILES = 10_240
"""The most that macOS allows. Its default is 256, and each model has a journal open for each condition."""


def queues(runs: Sequence[ModelRun]) -> list[list[ModelRun]]:
    """The runs of a queue go one after another."""
    found: dict[str, list[ModelRun]] = {}
    for run in runs:
        provider, _ = split_id(run.assistant.model)
        # Weights compete for the memory, callables may share state, and aliases share a journal.
        shared = {LOCAL: "memory", OLLAMA: "memory", PYTHON: "state"}.get(provider)
        found.setdefault(shared or model_folder(run.assistant), []).append(run)
    return list(found.values())


def run_together(
    runs: Sequence[ModelRun], carry_out: Callable[[ModelRun], None]
) -> Generator[ModelRun, None, None]:
    """Each run that was carried out, in the order given. The first error is raised once all have ended."""
    errors: list[BaseException] = []
    left_out: list[str] = []
    with closing(_Company(runs, carry_out)) as company, interrupts.handling_signals(company.on_signal):
        for run in runs:
            ending = company.wait_for(run)
            with company.shared.turn:
                if error := ending.exception():
                    errors.append(error)
                elif ending.result():
                    yield run
                else:
                    left_out.append(run.assistant.model.name)
    if left_out:
        errors.append(Interrupted(f"Stopped by hand, before {', '.join(left_out)} began."))
    if errors:
        raise next((each for each in errors if not isinstance(each, LostconvError)), errors[0])


class _Company:
    """A thread for each queue."""

    def __init__(self, runs: Sequence[ModelRun], carry_out: Callable[[ModelRun], None]) -> None:
        _allow_open_files()
        self._runs, self._carry_out, self._watcher = runs, carry_out, runs[0].launch.watcher
        self.shared = SharedLoop(runs[0].launch.home)
        self._is_stopping = False
        self._patience: float | None = None
        self._endings = {run: Future[bool]() for run in runs}
        """False for a run that was stopped before it began."""
        for run in runs:
            run.join(self.shared)
        for queue in queues(runs):
            threading.Thread(target=self._work_off, args=(queue,), daemon=True).start()

    def wait_for(self, run: ModelRun) -> Future[bool]:
        while not wait([self._endings[run]], POLL_SECONDS).done:  # a signal may land on another thread
            pass
        return self._endings[run]

    def on_signal(self) -> None:
        if self._is_stopping:
            self.shared.cancel(for_good=True)
            self._patience = PARTING_SECONDS
            raise Interrupted(interrupts.CUT_SHORT)
        self._stop()
        # Not from here, since the signal may have come in the middle of a print.
        self.shared.loop.call_soon_threadsafe(self._watcher.warn, interrupts.STOPPING)

    def close(self) -> None:
        """If the caller leaves early, as when its output is closed, the calls in flight are still saved."""
        endings = self._endings.values()
        if not all(each.done() for each in endings):
            self._stop()
        with closing(self.shared):
            wait(endings, self._patience)

    def _stop(self) -> None:
        if not self._is_stopping:
            self._is_stopping, loop = True, self.shared.loop
            for run in self._runs:
                if not self._endings[run].done():
                    run.interrupt(Interrupted("Stopped by hand."))
            loop.call_soon_threadsafe(lambda: loop.call_later(interrupts.GRACE_SECONDS, self.shared.cancel))

    def _work_off(self, queue: list[ModelRun]) -> None:
        for run in queue:
            with self.shared.turn:
                try:
                    self._endings[run].set_result(self._carry_out_unless_stopped(run))
                except BaseException as error:
                    self._endings[run].set_exception(error)
                    if isinstance(error, LostconvError) and not isinstance(error, Interrupted):
                        with suppress(OSError, SystemExit):  # as when the output is closed
                            self._watcher.warn(f"{run.assistant.model.name} has stopped: {error}")

    def _carry_out_unless_stopped(self, run: ModelRun) -> bool:
        if run.interruption:
            return False
        try:
            self._carry_out(run)
        finally:
            self._unload(run)
        return True

    def _unload(self, ended: ModelRun) -> None:
        """Its weights make room for the next model's, unless they still serve as a helper."""
        model = ended.assistant.model
        others = (run for run in self._runs if run is not ended and not self._endings[run].done())
        in_use = (speaker.model.id for run in others for speaker in run.plan.speakers)
        if (server := self.shared.routes.endpoint(model).server) and model.id not in in_use:
            self.shared.run(server.stop())


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard)
            )
