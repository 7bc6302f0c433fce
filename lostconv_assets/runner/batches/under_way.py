"""A model's batches that are at the provider: polls them, and collects each once it has ended."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from lostconv_assets.config.file import Config
from lostconv_assets.errors import Interrupted, RunStopped
from lostconv_assets.home import Home
from lostconv_assets.llm.batches.service import BatchService, Status
from lostconv_assets.llm.failures import Failure, diagnose
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.runner.batches import tracker
from lostconv_assets.runner.batches.collector import Collector
from lostconv_assets.runner.batches.records import Batch, open_batches, remove_drafts
from lostconv_assets.runner.batches.submitter import CANCELLED, refusal_of
from lostconv_assets.runner.batches.wave import Wave
from lostconv_assets.runner.caller import Client
from lostconv_assets.runner.watcher import Watcher

if TYPE_CHECKING:
    from lostconv_assets.llm.wire import Wire

MOST_FAILED_POLLS = 20
MOST_LOST_SUBMISSIONS = 3
REGROWTH = 1.5
"""Of a wave that the provider's queue has cut, each time that one goes through."""


class UnderWay:
    """The caller holds the model's lock."""

    def __init__(self, home: Home, config: Config, client: Client, wave: Wave, watcher: Watcher) -> None:
        self._home, self._client, self._wave, self._watcher = home, client, wave, watcher
        self.batches: dict[str, Batch] = {}
        """By key."""
        self.save_notes: Callable[[], None] = lambda: None
        self.is_called_off: Callable[[], bool] = lambda: False
        """Whether `lostconv batches cancel` has ended the run."""
        self._n_done: dict[str, int] = {}
        self._n_lost = self._n_polled_requests = 0
        self._cancelled: set[str] = set()
        remove_drafts(home, client.folder.name)
        for batch in open_batches(home, config, client.folder.name):
            self.add(batch)

    @cached_property
    def wire(self) -> "Wire":
        from lostconv_assets.llm.wire import Wire  # it loads LiteLLM

        return Wire()

    def add(self, batch: Batch) -> None:
        self.batches[batch.key] = batch
        self._wave.under_way |= dict.fromkeys(batch.call_ids, batch.key)

    def n_requests(self, keys: Collection[str]) -> int:
        return sum(len(self.batches[key].call_ids) for key in keys)

    async def look_once(self) -> None:
        """At what earlier runs have left. One out of reach may not be needed, so it stops nothing."""
        self._n_polled_requests = self.n_requests(self.batches)
        for batch in list(self.batches.values()):
            if failure := await self._poll(batch):
                self._watcher.warn(str(tracker.out_of_reach(batch, failure)))
        self._n_lost = 0

    async def wait_for(self, keys: Collection[str]) -> None:
        """Raises RunStopped, and leaves them running."""
        pool, cancelled_before, n_failed = self._client.pool, set(self._cancelled), dict.fromkeys(keys, 0)
        self._n_polled_requests, self._n_done = self.n_requests(keys), {}
        for n_polls in count():
            if not (waiting := [self.batches[key] for key in keys if key in self.batches]):
                break
            async with pool.until_stopped():
                await tracker.pause(waiting[0], n_polls)
            for batch in waiting:
                failure = await self._poll(batch)
                n_failed[batch.key] = n_failed[batch.key] + 1 if failure else 0
                if failure and (
                    failure.kind not in tracker.PASSING or n_failed[batch.key] > MOST_FAILED_POLLS
                ):
                    raise tracker.out_of_reach(batch, failure)
        if self._cancelled - cancelled_before:
            raise Interrupted(CANCELLED)

    async def close(self) -> None:
        if wire := vars(self).pop("wire", None):
            await wire.close()

    async def _poll(self, batch: Batch) -> Failure | None:
        try:
            async with tracker.service_of(batch.speaker.model) as service:
                seen = await tracker.look_up(self._home, batch, service)
                if seen.batch != batch:
                    self.batches[batch.key] = seen.batch.saved(self._home)
                if seen.never_arrived:
                    self._drop_lost(batch)
                elif seen.status:
                    await self._follow(seen.batch, seen.status, service)
        except tracker.UNREACHED as error:
            return tracker.failure_of(error)
        return None

    async def _follow(self, batch: Batch, status: Status, service: BatchService) -> None:
        assert batch.batch_id
        self._n_lost = 0
        self._watcher.advance(status.n_done - self._n_done.get(batch.key, 0))
        self._n_done[batch.key] = status.n_done
        is_called_off = self.is_called_off() or batch.is_called_off(self._home)
        if status.is_cancelled or is_called_off:
            self._cancelled.add(batch.key)
        if status.refusal:
            self._drop_refused(batch, diagnose(status.refusal, None))
        elif status.has_ended:
            await self._collect(batch, service, status.is_cancelled)
        elif is_called_off and not status.is_cancelled:  # it was being submitted at the time
            await service.cancel(batch.batch_id)
        if status.has_ended:
            with suppress(HttpError, NoReply):
                await service.discard(batch.batch_id)

    async def _collect(self, batch: Batch, service: BatchService, is_cancelled: bool) -> None:
        collector = Collector(self._home, batch, self._client, self._wave, self.wire)
        await collector.collect(service, is_cancelled)
        limits, speaker_id = self._wave.notes.most_requests, batch.speaker.speaker_id
        if speaker_id in limits:
            limits[speaker_id] = math.ceil(limits[speaker_id] * REGROWTH)
        self._drop(batch, collector.spent_usd, collector.doubtful_usd)
        if n_without := len(batch.call_ids) - collector.n_replies:
            self._watcher.say(
                f"{batch.name} has no reply to {n_without:,} of {len(batch.call_ids):,} requests."
            )

    def _drop_lost(self, batch: Batch) -> None:
        if batch.is_called_off(self._home):
            self._cancelled.add(batch.key)
        self._drop(batch)
        self._n_lost += 1
        if self._n_lost >= MOST_LOST_SUBMISSIONS:
            self._client.pool.stop(
                RunStopped(
                    f"{self._n_lost} batches in a row never reached the batch service of "
                    f"{batch.speaker.model.name}. Nothing was billed for them. Run again later to go on."
                )
            )

    def _drop_refused(self, batch: Batch, failure: Failure) -> None:
        """A provider limits what is queued at once, so a smaller wave may be taken."""
        if failure.kind == "throttled" and (n_requests := self._n_polled_requests // 2):
            self._wave.notes.most_requests[batch.speaker.speaker_id] = n_requests
            self._watcher.warn(
                f"The provider turned a batch down ({failure.detail}). The next wave has at most "
                f"{n_requests:,} requests."
            )
        else:
            self._client.pool.stop(refusal_of(batch, failure))
        self._drop(batch)

    def _drop(self, batch: Batch, spent_usd: float = 0.0, doubtful_usd: float = 0.0) -> None:
        self.save_notes()
        tracker.close(self._home, batch, spent_usd, doubtful_usd)
        del self.batches[batch.key]
        for call_id in batch.call_ids:
            self._wave.under_way.pop(call_id, None)
