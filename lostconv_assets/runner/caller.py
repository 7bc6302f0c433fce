"""Pays for a reply once: the journal is asked first, and a new reply is written there before it is used."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from lostconv_assets.calls import Call
from lostconv_assets.errors import Postponed, Rejected, RunStopped, SessionLost, Unreadable
from lostconv_assets.hashing import content_hash
from lostconv_assets.llm.agents.session import AgentSession
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Reply, Role
from lostconv_assets.runner.batches.wave import Wave
from lostconv_assets.runner.first_replies import FirstReplies
from lostconv_assets.runner.orders import Order
from lostconv_assets.runner.served import ServedVersion
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.store.journal import Journal, PaidCall

NEEDS_A_CALL = "The new scorer needs a new label or ruling. `lostconv run` with the same options gets it."


@dataclass
class Spending:
    """What one run has paid for, and what it found already paid."""

    n_calls: int = 0
    n_unpriced_calls: int = 0
    cost_usd: float = 0.0
    n_recovered_replies: int = 0

    @property
    def known_cost_usd(self) -> float | None:
        return None if self.n_calls and self.n_calls == self.n_unpriced_calls else self.cost_usd

    def count(self, reply: Reply) -> None:
        self.n_calls += 1
        self.n_unpriced_calls += reply.cost_usd is None
        self.cost_usd += reply.cost_usd or 0.0


@dataclass(frozen=True)
class Client:
    """A run's way to its models."""

    pool: ModelPool
    folder: Path
    """The model's, in the journal."""
    served: ServedVersion | None
    """None where the assistant is never asked."""
    spending: Spending
    warn: Callable[[str], None] | None = None
    retries_unreadable: bool = False
    unreadable_calls: set[str] = field(default_factory=set)
    """Those of this run, which it does not pay for again even so."""
    wave: Wave | None = None
    """Takes the calls that go in batches. None where all are made at once."""
    _first_replies: dict[tuple[Role, str], FirstReplies] = field(default_factory=dict)

    def first_replies(self, speaker: Speaker) -> FirstReplies:
        if (key := (speaker.role, speaker.speaker_id)) not in self._first_replies:
            self._first_replies[key] = FirstReplies(speaker, self.folder)
        return self._first_replies[key]

    def stop(self, error: RunStopped) -> NoReturn:
        self.pool.stop(error)
        raise (self.pool.stopped or error).with_traceback(None)


@dataclass(frozen=True)
class Caller:
    """Makes the calls of one conversation."""

    client: Client
    speakers: Mapping[Role, Speaker]
    places: Sequence[tuple[Journal, str]]
    """Its journal and id; then those of the conversation that it continues, whose replies it shares."""
    grader_id: str | None = None
    takes_tool_calls: bool = False
    session: AgentSession = field(default_factory=AgentSession)
    """The assistant's, where it is an agent."""
    session_number: int = 1
    """Which try at the conversation this is, for an agent with a session of its own."""

    @property
    def journal(self) -> Journal:
        return self.places[0][0]

    @property
    def conversation_id(self) -> str:
        return self.places[0][1]

    async def ask(self, call: Call) -> Reply:
        """Raises Postponed for a reply with no answer, from a speaker that has given none so far."""
        if not (speaker := self.speakers.get(call.role)):
            raise RunStopped(NEEDS_A_CALL)
        if speaker.model.has_session:
            call = replace(call, try_number=self.session_number)
        (call_id, *shared_ids), reply = self._find(call)
        takes_tool_calls, wave = self.takes_tool_calls and call.role == "assistant", self.client.wave
        order = Order(speaker, call, call_id, takes_tool_calls, reply is not None, tuple(shared_ids))
        is_new = wave is not None and wave.claim(call, call_id, self.conversation_id)
        may_retry = self.client.retries_unreadable and call_id not in self.client.unreadable_calls
        if reply and not (may_retry and order.is_unreadable(reply)):
            self.client.spending.n_recovered_replies += speaker.role == "assistant" and not is_new
        else:
            shared = wave.ruling(speaker, call) if wave else None
            reply = shared or self.release_held(order) or await self._pay(order)
        if order.is_unreadable(reply):
            self.client.unreadable_calls.add(call_id)
            raise Unreadable(f"{order.why_no_answer(reply)} To pay for it again, add --retry-unreadable.")
        if self.client.warn and speaker.role != "assistant" and (cause := order.why_no_answer(reply)):
            self.client.warn(f"A reply of the {speaker.role} could not be used. {cause}")
        return reply

    def has_reply(self, call: Call) -> bool:
        if call.role not in self.speakers:
            return False
        (ids, reply), wave = self._find(call), self.client.wave
        return reply is not None and not (wave and ids[0] in wave.notes.judge_tries)

    async def _pay(self, order: Order) -> Reply:
        if not self.session.can_answer(order.speaker.model, order.call.messages):
            raise SessionLost
        reply = await self._complete(order, self.client.first_replies(order.speaker))
        return await self.accept(order, reply, os.urandom(8).hex(), datetime.now(UTC))

    async def accept(self, order: Order, reply: Reply, own_id: str, called_at: datetime) -> Reply:
        """Journal a reply that has just come. One that may not be used yet has `own_id` for its id."""
        speaker, first = order.speaker, self.client.first_replies(order.speaker)
        cause, is_overflow = order.why_no_answer(reply), reply.finish_reason == "context_overflow"
        if cause:
            first.miss(cause, is_empty=reply.finish_reason == "stop")
        elif reply.finish_reason in ("stop", "length"):
            first.answered()
        is_held = cause and not first.has_answered and not order.is_unreadable(reply)
        if is_overflow and not is_held:
            return reply
        if not is_overflow:
            self.client.spending.count(reply)
        # Under an id of its own a reply counts as spend, but nothing looks it up.
        entry = PaidCall(
            call_id=own_id,
            conversation_id=self.conversation_id,
            turn=order.call.turn,
            role=speaker.role,
            grader_id=self.grader_id if speaker.role in ("labeller", "judge") else None,
            model=speaker.model.name,
            called_at=called_at,
            reply=reply,
        )
        if objection := await self._objection(entry):
            self._record(entry)
            self.client.stop(RunStopped(objection))
        if is_held:
            self._record(entry)
            first.held[order.call_id] = entry
            raise Postponed(cause)
        self._record(entry.model_copy(update={"answers" if order.is_repeat else "call_id": order.call_id}))
        return reply

    async def _complete(self, order: Order, first: FirstReplies) -> Reply:
        if await first.is_hopeless():
            self.client.stop(first.stop())
        is_assistant, served = order.speaker.role == "assistant", self.client.served
        if is_assistant and served and (objection := served.checkpoint_objection()):
            self.client.stop(RunStopped(objection))
        session = self.session if is_assistant else None
        if wave := self.client.wave:
            call, is_batched = order.call, wave.takes(order)
            if call.role == "judge" and call.try_number > 1 and (is_batched or wave.is_in_use):
                # Each pass begins the turn anew, and must not give its judge new tries.
                before = replace(call, try_number=call.try_number - 1)
                wave.notes.judge_tries.update([order.call_id, self.id_of(before)])
            if is_batched:
                return wave.add(order, self.conversation_id, self.grader_id, self.journal.path)
        try:
            with first.in_flight():
                return await self.client.pool.complete(order.speaker.model, order.request, session)
        except Rejected as error:
            # Beside replies of an earlier run, these may be just the requests that it could not serve.
            if self.journal.is_empty:
                first.miss(str(error))
            raise

    def release_held(self, order: Order) -> Reply | None:
        first = self.client.first_replies(order.speaker)
        if (entry := first.held.get(order.call_id)) is None:
            return None
        if not first.is_sound:
            self.client.stop(first.stop())
        self._record(entry.model_copy(update={"answers": order.call_id}))
        return entry.reply

    async def _objection(self, entry: PaidCall) -> str | None:
        if entry.role != "assistant" or self.client.served is None:
            return None
        try:
            await self.client.served.look_if_due()
            return self.client.served.objection(entry.reply.served_model)
        except OSError as error:
            return _unwritable(error)
        except asyncio.CancelledError:  # the reply is paid for all the same
            self._record(entry)
            raise

    def _record(self, entry: PaidCall) -> None:
        if entry.reply.finish_reason == "context_overflow":
            return  # not paid for, and the same every time
        try:
            self.journal.append(entry)
        except OSError as error:
            self.client.stop(RunStopped(_unwritable(error)))

    def id_of(self, call: Call) -> str:
        return self._ids(call)[0]

    def _ids(self, call: Call) -> list[str]:
        """The call's id in each of the places."""
        tools = [call.tools] if call.tools else []
        request_hash = content_hash([self.speakers[call.role].speaker_id, call.messages, *tools])
        # A remedy keeps no state: at a later turn it asks again, and must find the reply that it had.
        at = 0 if call.role == "remedy" else call.turn
        return [content_hash([key, at, call.role, request_hash, call.try_number]) for _, key in self.places]

    def _find(self, call: Call) -> tuple[list[str], Reply | None]:
        """The call's ids, and its reply if that is paid for."""
        ids = self._ids(call)
        found = (journal.find(each) for (journal, _), each in zip(self.places, ids, strict=True))
        return ids, next(filter(None, found), None)


def _unwritable(error: OSError) -> str:
    return f"The journal cannot be written ({error}), so no more is spent."
