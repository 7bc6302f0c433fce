"""Cuts a wave into batches that fit the provider and the budget, and submits each at most once."""

import asyncio
import os
import uuid
from bisect import bisect_right
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from lostconv_assets.errors import Interrupted, RunStopped
from lostconv_assets.llm.advice import stop_for
from lostconv_assets.llm.batches.service import BatchService
from lostconv_assets.llm.failures import Failure, diagnose
from lostconv_assets.llm.pool import ENDS_THE_RUN, ModelPool
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.runner.batches import tracker
from lostconv_assets.runner.batches.records import Batch, QueuedCall, Setback, WaveNotes, batch_file
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.speakers import Speaker

if TYPE_CHECKING:
    from lostconv_assets.llm.wire import Wire

MOST_TRIES = 6
TOO_LARGE = 413
CANCELLED = "The batch was cancelled. The replies that it had are saved; run again to go on."
Answer = TypeVar("Answer")


class _Mark(NamedTuple):
    worst_usd: float
    calls_bytes: int
    lines_bytes: int


class _Draft:
    """A batch that is being filled. All its requests have one path and the same headers."""

    def __init__(self, launch: Launch, folder: str, path: str, headers: dict[str, str]) -> None:
        self.key, self.path, self.headers = uuid.uuid4().hex[:16], path, headers
        self.call_ids: list[str] = []
        self._marks = [_Mark(0.0, 0, 0)]
        """One before the first request, and one after each."""
        place = partial(batch_file, launch.home, folder, launch.spec.ledger, self.key)
        self._calls, self._lines = place("calls.jsonl").open("wb"), place("lines.jsonl").open("wb")

    @property
    def next_id(self) -> str:
        return f"{self.key}-{len(self.call_ids)}"

    def add(self, queued: QueuedCall, line: bytes) -> None:
        self._calls.write(queued.line())
        self._lines.write(line)
        self.call_ids.append(queued.call_id)
        worst_usd = self._marks[-1].worst_usd + queued.worst_usd
        self._marks.append(_Mark(worst_usd, self._calls.tell(), self._lines.tell()))

    def has_room_for(self, line: bytes, service: BatchService) -> bool:
        return (
            len(self.call_ids) < service.most_requests
            and self._lines.tell() + len(line) <= service.most_bytes
        )

    def finish(self, room_usd: float) -> float:
        """Keeps the requests that `room_usd` covers, and gives their worst case."""
        n_kept = bisect_right(self._marks, room_usd, key=lambda mark: mark.worst_usd) - 1
        mark = self._marks[n_kept]
        del self.call_ids[n_kept:]
        self._calls.truncate(mark.calls_bytes)
        self._lines.truncate(mark.lines_bytes)
        os.fsync(self._calls.fileno())
        self.close()
        return mark.worst_usd

    def close(self) -> None:
        self._calls.close()
        self._lines.close()


class Submitter:
    """For one speaker's part of a wave."""

    def __init__(
        self,
        launch: Launch,
        pool: ModelPool,
        model: str,
        folder: str,
        speaker: Speaker,
        wire: "Wire",
        notes: WaveNotes,
    ) -> None:
        self._launch, self._pool, self._model, self._folder = launch, pool, model, folder
        self._speaker, self._wire, self._notes = speaker, wire, notes
        self.n_beyond_budget = 0

    async def submit(self, calls: Iterator[QueuedCall], sent: Callable[[Batch], None]) -> None:
        """What does not go now is asked for again in the next wave. Raises RunStopped."""
        model, drafts = self._speaker.model, dict[object, _Draft]()
        async with tracker.service_of(model) as service, AsyncExitStack() as files:
            async for queued in self._affordable(calls):
                request = self._pool.route(model).as_sent(queued.order(self._speaker).request)
                try:
                    rendered = await self._wire.render(model, request)
                except (HttpError, NoReply) as error:
                    self._reject(queued, diagnose(error, None))
                    continue
                kind = (rendered.path, *sorted(rendered.headers.items()))
                line_for = partial(service.line, path=rendered.path, body=rendered.body)
                draft = drafts.get(kind)
                if draft and not draft.has_room_for(line := line_for(draft.next_id), service):
                    await self._send(drafts.pop(kind), service, sent)
                if kind not in drafts:
                    drafts[kind] = _Draft(self._launch, self._folder, rendered.path, rendered.headers)
                    files.callback(drafts[kind].close)
                    line = line_for(drafts[kind].next_id)
                drafts[kind].add(queued, line)
            for draft in drafts.values():
                await self._send(draft, service, sent)

    async def _affordable(self, calls: Iterator[QueuedCall]) -> AsyncIterator[QueuedCall]:
        """The first ones, so that a short budget finishes whole repetitions."""
        budget, room_usd = self._launch.budget, None
        for queued in islice(calls, self._notes.most_requests.get(self._speaker.speaker_id)):
            async with self._pool.until_stopped():
                if room_usd is None:
                    # This waits for other models' calls in flight, or says why that is in vain.
                    await budget.reserve(queued.worst_usd)
                    budget.settle(queued.worst_usd)
                    room_usd = max(budget.room_usd(), queued.worst_usd)
                await asyncio.sleep(0)  # rendering never yields, and other models share the loop
            if queued.worst_usd > room_usd:
                self.n_beyond_budget = 1 + sum(1 for _ in calls)
                return
            room_usd -= queued.worst_usd
            yield queued

    def _reject(self, queued: QueuedCall, failure: Failure) -> None:
        if failure.kind in ENDS_THE_RUN:
            raise stop_for(self._speaker.model, failure)
        self._notes.setbacks[queued.call_id] = Setback(kind="rejected", detail=failure.detail)

    async def _send(self, draft: _Draft, service: BatchService, sent: Callable[[Batch], None]) -> None:
        """Each step is on disk before the next, so that a kill at any point can be told from the others."""
        launch, home = self._launch, self._launch.home
        worst_usd = draft.finish(launch.budget.room_usd())  # other models have spent meanwhile
        batch = Batch(
            key=draft.key,
            folder=self._folder,
            model=self._model,
            ledger=launch.spec.ledger,
            speaker=self._speaker,
            path=draft.path,
            call_ids=draft.call_ids,
            worst_usd=worst_usd,
            created_at=datetime.now(UTC),
        ).saved(home)
        submission, may_have_arrived = tracker.submission_of(home, batch, draft.headers), False
        try:
            if not (batch.call_ids and launch.budget.hold(batch.key, worst_usd)):
                return
            since = await self._patiently(batch, service.newest)
            file_id = await self._patiently(batch, partial(service.prepare, submission))

            async def submit() -> None:
                nonlocal batch, may_have_arrived
                batch, may_have_arrived = batch.saved(home, since=since), True
                try:
                    batch = batch.saved(home, batch_id=await service.submit(submission, file_id))
                except (HttpError, NoReply) as error:
                    if _was_turned_away(error):
                        batch, may_have_arrived = batch.saved(home, since=None), False
                        raise
                    launch.watcher.warn(
                        f"A batch of {self._speaker.model.name} was sent, but no answer came "
                        f"({diagnose(error, None).detail}). It is looked for before it is sent again."
                    )

            await self._patiently(batch, submit)
        except _TooLarge:
            self._notes.most_requests[self._speaker.speaker_id] = len(batch.call_ids) // 2
        finally:
            submission.lines.unlink(missing_ok=True)
            if may_have_arrived:
                sent(batch)
            else:
                tracker.close(home, batch)

    async def _patiently(self, batch: Batch, step: Callable[[], Awaitable[Answer]]) -> Answer:
        """For a step whose failure is never billed."""
        for n_tries in count(1):
            if self._pool.stopped:
                raise self._pool.stopped.with_traceback(None)
            if batch.is_called_off(self._launch.home):
                raise Interrupted(CANCELLED)
            try:
                return await step()
            except (HttpError, NoReply) as error:
                if isinstance(error, HttpError) and error.status == TOO_LARGE and len(batch.call_ids) > 1:
                    raise _TooLarge from None
                failure = diagnose(error, None)
            if failure.kind not in tracker.PASSING or n_tries == MOST_TRIES:
                raise refusal_of(batch, failure)
            async with self._pool.until_stopped():
                await tracker.pause(batch, n_tries)
        raise AssertionError


class _TooLarge(Exception):
    """The provider, or a gateway before it, takes less than is documented."""


def refusal_of(batch: Batch, failure: Failure) -> RunStopped:
    model = batch.speaker.model
    if failure.kind in ("model", "rejected", "throttled"):
        return RunStopped(
            f"The batch service of {model.name} turned a batch down ({failure.detail}). Nothing was billed "
            "for it. Run again to go on from here, or do so with --delivery live."
        )
    return stop_for(model, failure)


def _was_turned_away(error: HttpError | NoReply) -> bool:
    """After any other failure, the batch may have been made."""
    if isinstance(error, NoReply):
        return error.kind in ("setup", "unreachable")
    return error.status < 500 and error.status != 408
