"""The calls that one pass over a plan sets aside for batches."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from lostconv_assets.calls import Call
from lostconv_assets.errors import AwaitingBatch, Fault, Rejected, RunStopped, Unreadable
from lostconv_assets.hashing import content_hash
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Reply
from lostconv_assets.runner.batches.records import QueuedCall, WaveNotes
from lostconv_assets.runner.orders import Order
from lostconv_assets.runner.speakers import Speaker

MOST_WAVES_A_CALL = 3
REPLAYED_ROLES = ("assistant", "remedy", "user")
"""They ask the same on every pass. A judge or labeller may have no more need of a reply."""
GO_ON = "A batch is still to bring the next reply."

Place = tuple[str, str, int]
"""A conversation's id, a role and a turn."""


class Wave:
    """The calls wait on disk, so a wave may be larger than memory."""

    def __init__(self, pool: ModelPool, journal_folder: Path, own_folder: Path) -> None:
        self._pool, self._journal_folder, self._own_folder = pool, journal_folder, own_folder
        self.notes = WaveNotes()
        self.under_way: dict[str, str] = {}
        """The key of the batch that holds a call, by the call's id."""
        self.awaited: set[str] = set()
        """The keys of the batches that this pass needs."""
        self.has_halted = False
        """Whether a conversation of this pass waits for a batch."""
        self.is_in_use = False
        """Whether the run has batches at all."""
        self._unclaimed: dict[Place, str] = {}
        self._rulings: dict[str, Reply] = {}
        self._queued: set[str] = set()
        self._spools: dict[tuple[str, str], tuple[Speaker, IO[bytes]]] = {}
        self._halt = AwaitingBatch(GO_ON)

    @property
    def n_queued(self) -> int:
        return len(self._queued)

    def begin(self) -> None:
        for _, file in self._spools.values():
            file.close()
        self._halt.is_current = False
        self._halt, self.has_halted = AwaitingBatch(GO_ON), False
        self.awaited, self._queued, self._spools = set(), set(), {}

    def takes(self, order: Order) -> bool:
        """A live run too must not pay for what a batch is answering."""
        return order.speaker.model.delivery == "batch" or any(each in self.under_way for each in order.ids)

    def add(self, order: Order, conversation_id: str, grader_id: str | None, journal: Path) -> Reply:
        """Raises AwaitingBatch, unless an earlier wave has shown that the request has no answer."""
        stopped = self._pool.stopped
        if key := next(filter(None, map(self.under_way.get, order.ids)), None):
            self.awaited.add(key)
            if type(stopped) is RunStopped:  # a fault, which may be that the batch is out of reach
                raise stopped.with_traceback(None)
        elif reply := self._known_outcome(order, conversation_id):
            return reply
        elif stopped:
            raise stopped.with_traceback(None)
        elif self._queued.isdisjoint(order.ids):
            self._queue(order, conversation_id, grader_id, journal)
        self.has_halted = self.is_in_use = True
        raise self._halt.with_traceback(None)

    def queues(self) -> Iterator[tuple[Speaker, Iterator[QueuedCall]]]:
        for speaker, file in self._spools.values():
            file.seek(0)
            yield speaker, map(QueuedCall.of, file)

    def deliver(self, queued: QueuedCall, speaker: Speaker, reply: Reply) -> None:
        """Its reply is now in the journal."""
        self.notes.setbacks.pop(queued.call_id, None)
        if queued.role in REPLAYED_ROLES:
            self._unclaimed[queued.conversation_id, queued.role, queued.turn] = queued.call_id
        elif queued.role == "judge" and reply.text.strip():
            self._rulings[_question(speaker, queued.order(speaker).call)] = reply

    def ruling(self, speaker: Speaker, call: Call) -> Reply | None:
        """Of conversations with one answer, the one whose request went may not be the first to come back."""
        return self._rulings.get(_question(speaker, call)) if self._rulings and call.role == "judge" else None

    def claim(self, call: Call, call_id: str, conversation_id: str) -> bool:
        """Whether a reply from the journal is one that a batch has just brought."""
        place = (conversation_id, call.role, call.turn)
        return self._unclaimed.get(place) == call_id and bool(self._unclaimed.pop(place))

    def _known_outcome(self, order: Order, conversation_id: str) -> Reply | None:
        name, call = order.speaker.model.name, order.call
        if (conversation_id, call.role, call.turn) in self._unclaimed:
            raise Fault(
                f"The request to {name} was another when its batch came back. A plugin's user, setting or "
                "remedy must ask the same whenever it is given the same turns. Or use --delivery live."
            )
        match self.notes.setbacks.get(order.call_id):
            case None:
                return None
            case setback if setback.kind == "context_overflow":
                return Reply(text="", finish_reason="context_overflow", cost_usd=0.0)
            case setback if setback.kind == "rejected":
                raise Rejected(f"{name} rejected the request ({setback.detail}).")
            case setback if setback.kind == "unreadable":
                raise Unreadable(f"{setback.detail} To pay for it again, add --retry-unreadable.")
            case setback if setback.n_waves >= MOST_WAVES_A_CALL:
                raise Fault(f"{name} gave no reply in {setback.n_waves} batches ({setback.detail}).")
        return None

    def _queue(self, order: Order, conversation_id: str, grader_id: str | None, journal: Path) -> None:
        speaker = order.speaker
        queued = QueuedCall(
            **vars(order.call),
            call_id=order.call_id,
            takes_tool_calls=order.takes_tool_calls,
            is_repeat=order.is_repeat,
            conversation_id=conversation_id,
            grader_id=grader_id,
            journal=journal.relative_to(self._journal_folder).as_posix(),
            worst_usd=self._pool.route(speaker.model).most_usd(order.request),
        )
        if (key := (speaker.role, speaker.speaker_id)) not in self._spools:
            self._spools[key] = speaker, scratch_file(self._own_folder)
        self._spools[key][1].write(queued.line())
        self._queued.add(order.call_id)


def _question(speaker: Speaker, call: Call) -> str:
    return content_hash([speaker.speaker_id, call.messages, call.try_number])


def scratch_file(folder: Path) -> IO[bytes]:
    """It has no name, so a kill leaves nothing behind."""
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=folder)
