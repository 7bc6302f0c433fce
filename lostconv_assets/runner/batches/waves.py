"""Repeats a pass over a plan, with a wave of batches between, until no conversation waits for one."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count

from lostconv_assets.errors import AwaitingBatch, BudgetHeld, BudgetSpent, Interrupted, RunStopped
from lostconv_assets.llm.budget import dollars
from lostconv_assets.runner.batches import tracker
from lostconv_assets.runner.batches.open_runs import open_run
from lostconv_assets.runner.batches.records import Batch, OpenRun, open_batches
from lostconv_assets.runner.batches.submitter import CANCELLED, Submitter
from lostconv_assets.runner.batches.under_way import UnderWay
from lostconv_assets.runner.batches.wave import GO_ON
from lostconv_assets.runner.caller import Client
from lostconv_assets.runner.jobs import Job
from lostconv_assets.runner.launch import Launch
from lostconv_assets.store.locks import is_in_use

Perform = Callable[[str, int | None, Job], None]
"""Runs one job on the run's event loop, under the name of an activity and its total."""


class Waves:
    """A pass goes as far as the journal and the live models take it, so nothing but files outlasts a wave.

    The caller holds the model's lock.
    """

    def __init__(self, launch: Launch, model: str, client: Client, perform: Perform) -> None:
        assert client.wave
        self._launch, self._home, self._model, self._perform = launch, launch.home, model, perform
        self._wave, self._pool, self._folder = client.wave, client.pool, client.folder.name
        self._spending = client.spending
        self._under_way = UnderWay(launch.home, launch.config, client, client.wave, launch.watcher)
        self._run: OpenRun | None = None
        self._needed: set[str] = set()
        self._has_looked_back = self._is_at_work = False

    def keep_open(self, has_batches: bool) -> None:
        """From now on the same command, or the sensor, can go on with this run if it is left or killed."""
        if run := open_run(self._launch, self._model, has_batches):
            self._run, self._wave.notes, self._wave.is_in_use = run, run.notes, True
            self._under_way.is_called_off = lambda: not run.file(self._home).exists()
            self._under_way.save_notes = self._save_notes
            tracker.write_off_unrecorded(self._home, self._launch.budget)

    def repeat(self, one_pass: Callable[[], None]) -> None:
        """After a stop there is one more pass, which stores the reason with each conversation."""
        self._is_at_work = True
        self._repeat(one_pass)
        self._is_at_work = False

    def _repeat(self, one_pass: Callable[[], None]) -> None:
        if self._under_way.batches and not self._has_looked_back:
            self._do("Collecting earlier batches", None, self._under_way.look_once)
        self._has_looked_back, n_recovered = True, None
        while True:
            had_stopped = self._pool.stopped
            self._wave.begin()
            one_pass()
            self._needed |= self._wave.awaited
            # Later passes read this run's own replies back.
            n_recovered = self._spending.n_recovered_replies if n_recovered is None else n_recovered
            self._spending.n_recovered_replies = n_recovered
            if had_stopped or not (self._wave.has_halted or isinstance(self._pool.stopped, BudgetHeld)):
                return
            if self._wave.n_queued and not self._pool.stopped:
                self._do("Submitting", None, self._submit)
            if self._pool.stopped and not isinstance(self._pool.stopped, BudgetHeld):
                continue
            if self._run and self._launch.options.no_wait and (self._wave.awaited or self._pool.stopped):
                self._pool.stop(AwaitingBatch(GO_ON))
                return
            self._wait()

    def close(self) -> None:
        """A run stays open until it is done or out of money."""
        self._wave.begin()
        batches = open_batches(self._home, folder=self._folder)
        own = [e for e in batches if e.key in self._needed or e.ledger == self._launch.spec.ledger]
        stopped = self._pool.stopped or (RunStopped("It was broken off.") if self._is_at_work else None)
        if self._run and not (own or isinstance(stopped, BudgetHeld | AwaitingBatch)):
            if stopped and not isinstance(stopped, BudgetSpent):
                self._run = self._run.model_copy(update={"pause": str(stopped)})
                self._save_notes()
            else:
                self._run.file(self._home).unlink(missing_ok=True)
        if own:
            picks_up = (
                "The same command, or `lostconv ui`," if self._run else f"The next run of {self._model}"
            )
            self._launch.watcher.say(
                f"Left running: {', '.join(each.name for each in own)}. {picks_up} collects the replies. "
                "`lostconv batches cancel` stops what is not done."
            )

    def _do(self, activity: str, total: int | None, work: Callable[[], Awaitable[None]]) -> None:
        async def job() -> None:
            try:
                await work()
            except RunStopped as stop:
                self._pool.stop(stop)
            finally:
                await self._under_way.close()

        self._perform(activity, total, job)

    async def _submit(self) -> None:
        if self._under_way.is_called_off():
            raise Interrupted(CANCELLED)
        launch, n_beyond_budget = self._launch, 0
        for speaker, calls in self._wave.queues():
            submitter = Submitter(
                launch, self._pool, self._model, self._folder, speaker, self._under_way.wire, self._wave.notes
            )
            await submitter.submit(calls, self._note_sent)
            n_beyond_budget += submitter.n_beyond_budget
        self._save_notes()
        if n_beyond_budget:
            launch.watcher.warn(
                f"A batch holds its worst case of the budget until it ends, so {n_beyond_budget:,} of "
                f"{self._wave.n_queued:,} requests wait for a later wave. For fewer waves, raise --budget "
                f"from {dollars(launch.budget.limit_usd)}."
            )

    def _note_sent(self, batch: Batch) -> None:
        self._under_way.add(batch)
        self._wave.awaited.add(batch.key)
        self._needed.add(batch.key)
        if batch.batch_id:
            self._launch.watcher.say(
                f"Submitted {batch.batch_id}: {len(batch.call_ids):,} requests to "
                f"{batch.speaker.model.name}, for at most {dollars(batch.worst_usd)}."
            )

    def _wait(self) -> None:
        short_of_money, ledger = self._pool.stopped, self._launch.spec.ledger
        self._pool.resume()
        holding = [key for key, each in self._under_way.batches.items() if each.ledger == ledger]
        if keys := list(self._wave.awaited) or (holding if short_of_money else []):
            total = self._under_way.n_requests(keys)
            self._do(f"{self._model}: waiting for a batch", total, partial(self._under_way.wait_for, keys))
        elif short_of_money:
            self._do(
                f"{self._model}: waiting for the budget", None, partial(self._wait_for_room, short_of_money)
            )

    async def _wait_for_room(self, stop: RunStopped) -> None:
        """Until another model's batch has ended. Raises `stop` if no run is there to collect one."""

        def holders() -> list[Batch]:
            return [each for each in open_batches(self._home) if each.ledger == self._launch.spec.ledger]

        if not (first := holders()):
            tracker.write_off_unrecorded(self._home, self._launch.budget)
            return
        for n_polls in count():
            async with self._pool.until_stopped():
                await tracker.pause(first[0], n_polls)
            attended = any(is_in_use(self._home, each.folder) for each in first)
            if {each.key for each in first} - {each.key for each in holders()}:
                return
            if not attended:
                raise stop

    def _save_notes(self) -> None:
        if self._run and not self._under_way.is_called_off():
            self._run.write(self._run.file(self._home))
