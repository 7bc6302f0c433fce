"""Pays for a reply once: the journal is asked first, and a new reply is written there before it is used."""

import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from lostconv_assets.config.models import Model
from lostconv_assets.errors import RunStopped
from lostconv_assets.hashing import content_hash, identity_hash
from lostconv_assets.home import replacing
from lostconv_assets.llm.callables.seat import Seat
from lostconv_assets.llm.catalogue import resolved_id
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Message, Reply, Request, Role
from lostconv_assets.store.journal import Entry, Journal


@dataclass(frozen=True)
class Speaker:
    """A model in a role, with its sampling."""

    role: Role
    model: Model
    temperature: float | None
    max_tokens: int
    snapshot: str | None = None

    @cached_property
    def model_id(self) -> str:
        return resolved_id(self.model)

    @cached_property
    def speaker_id(self) -> str:
        """Hashes what changes a reply. Keys, addresses, timeouts and concurrency do not."""
        return identity_hash(
            {
                "model_id": self.model_id,
                "snapshot": self.snapshot,
                "temperature": self.temperature,
                "max_tokens": self.max_tokens,
                "system_prompt": self.model.system_prompt,
                "extra": self.model.sampling_extra,
            }
        )

    def request(self, system_prompt: str, dialogue: list[Message]) -> Request:
        system = "\n\n".join(part for part in (self.model.system_prompt, system_prompt) if part)
        opening: list[Message] = [{"role": "system", "content": system}] if system else []
        return Request(messages=opening + dialogue, temperature=self.temperature, max_tokens=self.max_tokens)


class ServedVersion:
    """The version that the endpoint first reported for the assistant's snapshot."""

    def __init__(self, folder: Path, assistant: Speaker) -> None:
        self._path = folder / f"served-{content_hash(assistant.snapshot)}.json"
        self._name = assistant.model.name
        self._first: str | None = json.loads(self._path.read_bytes()) if self._path.exists() else None

    def objection(self, served: str | None) -> RunStopped | None:
        if served and self._first is None:
            self._first = served
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(served))
        if not served or served == self._first:
            return None
        return RunStopped(
            f"{self._name} is now served by {served!r}, but its stored conversations came from "
            f"{self._first!r}. Run it with a new --snapshot, so that the two are not averaged together."
        )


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


@dataclass(frozen=True)
class Line:
    """A run's way to its models."""

    pool: ModelPool
    served: ServedVersion | None
    """None where the assistant is never asked."""
    spending: Spending


@dataclass(frozen=True)
class Caller:
    """Makes the calls of one conversation."""

    line: Line
    journal: Journal
    conversation_id: str
    base: "Caller | None" = None
    """That of the conversation which this one continues; what it paid for is not paid for again."""
    seat: Seat = field(default_factory=Seat)
    """The assistant's, where it is a callable."""

    async def ask(
        self,
        speaker: Speaker,
        request: Request,
        turn: int,
        *,
        try_number: int = 1,
        grader_id: str | None = None,
    ) -> Reply:
        request_hash = _hash(speaker, request)
        if reply := self._find(speaker, request_hash, turn, try_number):
            self.line.spending.n_recovered_replies += speaker.role == "assistant"
            return reply

        seat = self.seat if speaker.role == "assistant" else None
        reply = await self.line.pool.complete(speaker.model, request, seat)
        if reply.finish_reason == "context_overflow":
            return reply  # not paid for, and the same every time
        self._count(reply)
        call_id = self._call_id(speaker, request_hash, turn, try_number)
        try:
            served = self.line.served if speaker.role == "assistant" else None
            objection = served.objection(reply.served_model) if served else None
            entry = Entry(
                # Another version's reply is recorded as spend, under an id that nothing looks up.
                call_id=uuid.uuid4().hex[:16] if objection else call_id,
                conversation_id=self.conversation_id,
                turn=turn,
                role=speaker.role,
                grader_id=grader_id,
                model=speaker.model.name,
                called_at=datetime.now(UTC),
                reply=reply,
            )
            self.journal.append(entry)
        except OSError as error:
            objection = RunStopped(f"The journal cannot be written ({error}), so no more is spent.")
        if objection:
            self.line.pool.stop(objection)
            raise objection
        return reply

    def has_paid(self, speaker: Speaker, request: Request, turn: int, try_number: int) -> bool:
        return self._find(speaker, _hash(speaker, request), turn, try_number) is not None

    def _find(self, speaker: Speaker, request_hash: str, turn: int, try_number: int) -> Reply | None:
        own = self.journal.find(self._call_id(speaker, request_hash, turn, try_number))
        return own or (self.base._find(speaker, request_hash, turn, try_number) if self.base else None)

    def _call_id(self, speaker: Speaker, request_hash: str, turn: int, try_number: int) -> str:
        # A remedy keeps no state: at a later turn it asks again, and must find the reply that it had.
        at = 0 if speaker.role == "remedy" else turn
        return content_hash([self.conversation_id, at, speaker.role, request_hash, try_number])

    def _count(self, reply: Reply) -> None:
        spending = self.line.spending
        spending.n_calls += 1
        spending.n_unpriced_calls += reply.cost_usd is None
        spending.cost_usd += reply.cost_usd or 0.0


def _hash(speaker: Speaker, request: Request) -> str:
    return content_hash([speaker.speaker_id, request.messages])
