"""Pays for a reply once: the journal is asked first, and a new reply is written there before it is used."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from lostconv_assets.errors import Postponed, Rejected, RunStopped, Unreadable
from lostconv_assets.hashing import content_hash
from lostconv_assets.llm.callables.session import AgentSession
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Reply, Request, Role
from lostconv_assets.runner.first_replies import FirstReplies, why_no_answer
from lostconv_assets.runner.served import ServedVersion
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.store.journal import Journal, PaidCall

SCORED_ROLES = ("assistant", "remedy")
"""What they say becomes the model's result. The other roles ask again, or have a fallback."""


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
class Line:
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
    _first_replies: dict[tuple[Role, str], FirstReplies] = field(default_factory=dict)

    def first_replies(self, speaker: Speaker) -> FirstReplies:
        if (key := (speaker.role, speaker.speaker_id)) not in self._first_replies:
            self._first_replies[key] = FirstReplies(speaker, self.folder)
        return self._first_replies[key]

    def stop(self, error: RunStopped) -> NoReturn:
        self.pool.stop(error)
        raise (self.pool.stopped or error).with_traceback(None)


@dataclass(frozen=True)
class _Call:
    speaker: Speaker
    request: Request
    turn: int
    call_id: str
    grader_id: str | None
    takes_tool_calls: bool

    def why_no_answer(self, reply: Reply) -> str | None:
        return None if self.takes_tool_calls and reply.tool_calls else why_no_answer(self.speaker, reply)

    def is_unreadable(self, reply: Reply) -> bool:
        holds_something = self.speaker.role in SCORED_ROLES and (reply.unread or reply.tool_calls)
        return bool(holds_something and self.why_no_answer(reply))


@dataclass(frozen=True)
class Caller:
    """Makes the calls of one conversation."""

    line: Line
    journal: Journal
    conversation_id: str
    base: "Caller | None" = None
    """That of the conversation which this one continues; what it paid for is not paid for again."""
    session: AgentSession = field(default_factory=AgentSession)
    """The assistant's, where it is a callable."""

    async def ask(
        self,
        speaker: Speaker,
        request: Request,
        turn: int,
        *,
        try_number: int = 1,
        grader_id: str | None = None,
        takes_tool_calls: bool = False,
    ) -> Reply:
        """Raises Postponed for a reply with no answer, from a speaker that has given none so far."""
        request_hash = _hash(speaker, request)
        call_id = self._call_id(speaker, request_hash, turn, try_number)
        call = _Call(speaker, request, turn, call_id, grader_id, takes_tool_calls)
        reply = self._find(speaker, request_hash, turn, try_number)
        may_retry = self.line.retries_unreadable and call_id not in self.line.unreadable_calls
        if reply and not (may_retry and call.is_unreadable(reply)):
            self.line.spending.n_recovered_replies += speaker.role == "assistant"
        else:
            reply = self._release_held(call) or await self._pay(call, is_repeat=reply is not None)
        if call.is_unreadable(reply):
            self.line.unreadable_calls.add(call_id)
            raise Unreadable(f"{call.why_no_answer(reply)} To pay for it again, add --retry-unreadable.")
        if self.line.warn and speaker.role != "assistant" and (cause := call.why_no_answer(reply)):
            self.line.warn(f"A reply of the {speaker.role} could not be used. {cause}")
        return reply

    def has_paid(self, speaker: Speaker, request: Request, turn: int, try_number: int) -> bool:
        return self._find(speaker, _hash(speaker, request), turn, try_number) is not None

    async def _pay(self, call: _Call, is_repeat: bool) -> Reply:
        speaker, first = call.speaker, self.line.first_replies(call.speaker)
        reply = await self._complete(call, first)
        cause, is_overflow = call.why_no_answer(reply), reply.finish_reason == "context_overflow"
        if cause:
            first.miss(cause, is_empty=reply.finish_reason == "stop")
        elif reply.finish_reason in ("stop", "length"):
            first.answered()
        is_held = cause and not first.has_answered and not call.is_unreadable(reply)
        if is_overflow and not is_held:
            return reply
        if not is_overflow:
            self.line.spending.count(reply)
        # Under an id of its own a reply counts as spend, but nothing looks it up.
        entry = PaidCall(
            call_id=uuid.uuid4().hex[:16],
            conversation_id=self.conversation_id,
            turn=call.turn,
            role=speaker.role,
            grader_id=call.grader_id,
            model=speaker.model.name,
            called_at=datetime.now(UTC),
            reply=reply,
        )
        if objection := await self._objection(entry):
            self._record(entry)
            self.line.stop(RunStopped(objection))
        if is_held:
            self._record(entry)
            first.held[call.call_id] = entry
            raise Postponed(cause)
        self._record(entry.model_copy(update={"answers" if is_repeat else "call_id": call.call_id}))
        return reply

    async def _complete(self, call: _Call, first: FirstReplies) -> Reply:
        if await first.is_hopeless():
            self.line.stop(first.stop())
        is_assistant, served = call.speaker.role == "assistant", self.line.served
        if is_assistant and served and (objection := served.checkpoint_objection()):
            self.line.stop(RunStopped(objection))
        session = self.session if is_assistant else None
        try:
            with first.in_flight():
                return await self.line.pool.complete(call.speaker.model, call.request, session)
        except Rejected as error:
            # Beside replies of an earlier run, these may be just the requests that it could not serve.
            if self.journal.is_empty:
                first.miss(str(error))
            raise

    def _release_held(self, call: _Call) -> Reply | None:
        first = self.line.first_replies(call.speaker)
        if (entry := first.held.get(call.call_id)) is None:
            return None
        if not first.is_sound:
            self.line.stop(first.stop())
        self._record(entry.model_copy(update={"answers": call.call_id}))
        return entry.reply

    async def _objection(self, entry: PaidCall) -> str | None:
        if entry.role != "assistant" or self.line.served is None:
            return None
        try:
            await self.line.served.look_if_due()
            return self.line.served.objection(entry.reply.served_model)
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
            self.line.stop(RunStopped(_unwritable(error)))

    def _find(self, speaker: Speaker, request_hash: str, turn: int, try_number: int) -> Reply | None:
        own = self.journal.find(self._call_id(speaker, request_hash, turn, try_number))
        return own or (self.base._find(speaker, request_hash, turn, try_number) if self.base else None)

    def _call_id(self, speaker: Speaker, request_hash: str, turn: int, try_number: int) -> str:
        # A remedy keeps no state: at a later turn it asks again, and must find the reply that it had.
        at = 0 if speaker.role == "remedy" else turn
        return content_hash([self.conversation_id, at, speaker.role, request_hash, try_number])


def _hash(speaker: Speaker, request: Request) -> str:
    return content_hash([speaker.speaker_id, request.messages])


def _unwritable(error: OSError) -> str:
    return f"The journal cannot be written ({error}), so no more is spent."
