"""Puts the results of a batch that has ended into the journal. Doing it again counts nothing twice."""

import asyncio
import json
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

from lostconv_assets.errors import Postponed, RunStopped
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.llm.advice import stop_for
from lostconv_assets.llm.batches.service import BatchService, Result
from lostconv_assets.llm.failures import Failure, diagnose
from lostconv_assets.llm.pool import ENDS_THE_RUN
from lostconv_assets.llm.replies import cut_off_reply, read_reply
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.records import Reply
from lostconv_assets.runner.batches.records import Batch, QueuedCall, Setback
from lostconv_assets.runner.batches.wave import Wave, scratch_file
from lostconv_assets.runner.caller import Caller, Client
from lostconv_assets.runner.orders import Order
from lostconv_assets.runner.served import ServedVersion
from lostconv_assets.store.journal import Journal
from lostconv_assets.store.spend import store_calls

if TYPE_CHECKING:
    from lostconv_assets.llm.wire import Wire

NOT_RUN = Failure("unavailable", "it expired or was cancelled")
NO_RESULT = Failure("broken", "the batch has no result for it", may_be_billed=True)


class Collector:
    """For one batch. The caller holds the model's lock."""

    def __init__(self, home: Home, batch: Batch, client: Client, wave: Wave, wire: "Wire") -> None:
        self._home, self._batch, self._wave, self._wire = home, batch, wave, wire
        self._speaker, self._route = batch.speaker, client.pool.route(batch.speaker.model)
        # The batch may be of another snapshot than the run that finds it.
        self._client = replace(client, served=ServedVersion(client.folder, batch.speaker))
        self._journals: dict[str, Journal] = {}
        self._held: list[tuple[Order, QueuedCall]] = []
        self.spent_usd = self.doubtful_usd = 0.0
        self.n_replies = 0
        self._has_an_answer = False

    async def collect(self, service: BatchService, is_cancelled: bool) -> None:
        """Raises HttpError or NoReply, with nothing changed, if the results cannot be had."""
        home, batch = self._home, self._batch
        assert batch.batch_id
        first, answering = self._client.first_replies(self._speaker), self._wave.notes.answering
        if (speaker := f"{self._speaker.role}-{self._speaker.speaker_id}") in answering:
            first.has_answered = True  # in a wave that an earlier command collected
        with scratch_file(home.batches / batch.folder) as file:
            starts = await _download(service, batch, file)
            last_use = {queued.journal: number for number, queued in enumerate(batch.calls(home))}
            try:
                # In the order of the requests, so that few journals are in memory at once.
                for number, queued in enumerate(batch.calls(home)):
                    outcome = _read(file, starts.get(f"{batch.key}-{number}"))
                    await self._take(number, queued, NOT_RUN if is_cancelled and not outcome else outcome)
                    if last_use[queued.journal] == number:
                        self._close(queued.journal)
                    await asyncio.sleep(0)
                if self._has_an_answer:  # a batch has no order in time, so a streak in it shows nothing
                    first.answered()
                self._release_held()
            finally:
                for name in list(self._journals):
                    self._close(name)
        (answering.add if first.has_answered else answering.discard)(speaker)
        for name in last_use:
            if (warning := store_calls(home, self._client.folder / name)) and self._client.warn:
                self._client.warn(warning)

    async def _take(self, number: int, queued: QueuedCall, outcome: "Outcome") -> None:
        order = queued.order(self._speaker)
        reply = await self._reply(order, outcome)
        if isinstance(reply, Failure):
            self._set_back(order, queued, reply)
            return
        self.n_replies += 1
        self.spent_usd += reply.cost_usd or 0.0
        caller, cause = self._caller(queued), order.why_no_answer(reply)
        self._has_an_answer |= not cause and reply.finish_reason in ("stop", "length")
        if caller.journal.find(queued.call_id) != reply or queued.is_repeat:
            # One with no answer may be held back first, so it always has the id that it would have then.
            order = replace(order, is_repeat=True) if cause else order
            try:
                await caller.accept(
                    order, reply, content_hash([self._batch.key, number]), self._batch.created_at
                )
            except Postponed:
                self._held.append((order, queued))
            except RunStopped:  # the rest is paid for all the same
                if caller.journal.has_failed:
                    raise
        self._wave.deliver(queued, self._speaker, reply)
        if self._client.retries_unreadable and order.is_unreadable(reply):  # or each wave would retry it
            self._wave.notes.setbacks[queued.call_id] = Setback(kind="unreadable", detail=str(cause))

    async def _reply(self, order: Order, outcome: "Outcome") -> Reply | Failure:
        model, request, price = self._speaker.model, order.request, self._route.price
        if outcome is None or isinstance(outcome, Failure):
            return outcome or NO_RESULT
        try:
            if isinstance(outcome, HttpError):
                raise await self._wire.read_error(model, request, outcome)
            return read_reply(await self._wire.read(model, request, outcome), request, price)
        except (HttpError, NoReply) as error:
            failure = diagnose(error, None)
        if failure.kind == "content_filter":
            return Reply(text="", finish_reason="content_filter", cost_usd=0.0)
        return cut_off_reply(request, price) if failure.kind == "length" else failure

    def _set_back(self, order: Order, queued: QueuedCall, failure: Failure) -> None:
        setbacks, pool = self._wave.notes.setbacks, self._client.pool
        self.doubtful_usd += queued.worst_usd if failure.may_be_billed else 0.0
        if failure.kind == "context_overflow" or failure.kind == "rejected":
            setbacks[queued.call_id] = Setback(kind=failure.kind, detail=failure.detail)
            return
        if failure.blames_temperature and order.speaker.is_temperature_optional:
            pool.leave_out_temperature(self._route)
        elif failure.kind in ENDS_THE_RUN:
            pool.stop(stop_for(self._speaker.model, failure))
            return
        n_waves = 1 + (setbacks[queued.call_id].n_waves if queued.call_id in setbacks else 0)
        setbacks[queued.call_id] = Setback(kind="unanswered", detail=failure.detail, n_waves=n_waves)

    def _release_held(self) -> None:
        """If the set-up has not proved sound, they stay held, and the next pass says what is wrong."""
        if self._client.first_replies(self._speaker).is_sound:
            for order, queued in self._held:
                self._caller(queued).release_held(order)

    def _caller(self, queued: QueuedCall) -> Caller:
        if queued.journal not in self._journals:
            self._journals[queued.journal] = Journal(self._client.folder / queued.journal)
        places = [(self._journals[queued.journal], queued.conversation_id)]
        return Caller(self._client, {self._speaker.role: self._speaker}, places, queued.grader_id)

    def _close(self, name: str) -> None:
        if journal := self._journals.pop(name, None):
            journal.close()


Outcome = dict[str, Any] | HttpError | Failure | None
"""A request's body, its error, or why it has neither."""


async def _download(service: BatchService, batch: Batch, file: IO[bytes]) -> dict[str, int]:
    """Where each result starts in `file`, by its custom id."""
    assert batch.batch_id
    starts: dict[str, int] = {}
    async for result in service.results(batch.batch_id):
        if result.custom_id not in starts or isinstance(result.outcome, dict):
            starts[result.custom_id] = file.tell()
            file.write(json.dumps(_plain(result)).encode() + b"\n")
    return starts


def _plain(result: Result) -> object:
    outcome = result.outcome
    return [outcome.status, str(outcome)] if isinstance(outcome, HttpError) else outcome


def _read(file: IO[bytes], start: int | None) -> Outcome:
    if start is None:
        return None
    file.seek(start)
    match json.loads(file.readline()):
        case [int(status), str(text)]:
            return HttpError(status, text, {})
        case dict() as body:
            return body
    return NOT_RUN
