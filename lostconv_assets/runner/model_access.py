"""A launch's hold on one model: its lock, its clients and its event loop."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from contextvars import copy_context
from functools import cached_property

from filelock import BaseFileLock, FileLock, Timeout

from lostconv_assets.errors import Interrupted, RunStopped
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.runner.caller import Client, Spending
from lostconv_assets.runner.interrupts import STOPPING, interruptible
from lostconv_assets.runner.jobs import Job, work_through
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.notices import notices
from lostconv_assets.runner.plan import model_folder
from lostconv_assets.runner.roles import check_room
from lostconv_assets.runner.served import ServedVersion
from lostconv_assets.runner.shared_loop import SharedLoop
from lostconv_assets.runner.speakers import Speaker

LOCK_POLL_SECONDS = 0.2


class ModelAccess:
    def __init__(self, launch: Launch, speaker: Speaker) -> None:
        self.launch, self.speaker = launch, speaker
        self.spending = Spending()
        self.pool = ModelPool(launch.home, launch.budget, launch.warn_once)
        self._journal_folder = launch.home.journal / model_folder(speaker)
        self.served = ServedVersion(self._journal_folder, speaker)
        self._held = ExitStack()
        self._running_loop: asyncio.AbstractEventLoop | None = None
        self._shared: SharedLoop | None = None
        self._locked_client: Client | None = None
        self.interruption: Interrupted | None = None

    def join(self, shared: SharedLoop) -> None:
        """Before any call: it is to run beside other models, in a thread that has the turn."""
        self._shared, self._running_loop = shared, shared.loop
        self.pool = ModelPool(self.launch.home, self.launch.budget, self.launch.warn_once, shared.routes)

    def check(self, speaker: Speaker) -> None:
        """Raise InputError for a speaker that could not be called. Sends nothing."""
        check_room(speaker)
        self.pool.check(
            speaker.model, speaker.temperature, speaker.max_tokens, speaker.is_temperature_optional
        )

    def give_notice(self, speakers: Iterable[Speaker]) -> None:
        for notice in notices(speakers, self.launch.home):
            self.launch.warn_once(notice)

    def hold(self) -> None:
        """Wait until no other run uses the model, and keep it until `close`."""
        _ = self._client

    def interrupt(self, interruption: Interrupted) -> None:
        """From another thread: no further call is made, and those in flight are saved."""
        self.interruption = interruption
        if (loop := self._running_loop) is None:
            self.pool.stop(interruption)
        else:
            with suppress(RuntimeError):  # it has ended meanwhile
                loop.call_soon_threadsafe(self.pool.stop, interruption)

    def close(self) -> None:
        self._held.close()

    def _work_through(
        self,
        activity: str,
        total: int | None,
        phases: Iterable[Iterator[Job]],
        speakers: Iterable[Speaker],
        most_at_once: int | None = None,
    ) -> None:
        models = {speaker.model.name: speaker.model for speaker in speakers}
        n_workers = sum(self.pool.concurrency(model) for model in models.values())
        n_workers = min(n_workers, most_at_once or n_workers)
        self.launch.watcher.begin(activity, total)
        try:
            for jobs in phases:
                work = work_through(jobs, n_workers, self._abandon)
                if self._shared:
                    self._shared.run(work)
                else:  # the context tells the watcher which activity advances
                    self._loop.run(interruptible(work, self._on_signal), context=copy_context())
        finally:
            self.launch.watcher.end()

    def _abandon(self, error: Exception) -> None:
        self.pool.stop(RunStopped(str(error)))

    def _on_signal(self, interruption: Interrupted) -> None:
        self.pool.stop(interruption)  # first, since the terminal may be gone
        self.launch.watcher.warn(STOPPING)

    @cached_property
    def _loop(self) -> asyncio.Runner:
        runner = self._held.enter_context(asyncio.Runner())
        self._held.callback(lambda: runner.run(self.pool.close()))
        self._running_loop = runner.get_loop()
        return runner

    @property
    def _client(self) -> Client:
        """Taking it takes the model's lock, which is held until the run ends."""
        # In Python 3.11 a cached_property that waits would hold up every other instance.
        if self._locked_client is None:
            self._lock()
            self._locked_client = self._unlocked_client()
        return self._locked_client

    def _lock(self) -> None:
        home, folder = self.launch.home, model_folder(self.speaker)
        home.locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home.locks / f"{folder}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.launch.watcher.say(f"Another run is using {self.speaker.model.name}. Waiting for it to end.")
            self._wait_for(lock)
        self._held.callback(lock.release)

    def _wait_for(self, lock: BaseFileLock) -> None:
        with self._shared.waiting() if self._shared else nullcontext():
            while self.interruption is None:
                with suppress(Timeout):
                    lock.acquire(timeout=LOCK_POLL_SECONDS)
                    return
        raise self.interruption

    def _unlocked_client(self) -> Client:
        launch = self.launch
        retries_unreadable = bool(launch.options.retry_unreadable)
        return Client(
            self.pool, self._journal_folder, self.served, self.spending, launch.warn_once, retries_unreadable
        )
