"""Plays the conversations of a plan that are not finished yet."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import count

from lostconv_assets.conversation.confirmation import ended_by_its_fault
from lostconv_assets.conversation.episode import Episode
from lostconv_assets.dialogue import Halt
from lostconv_assets.errors import Fault, RunStopped, SessionLost, Unreadable
from lostconv_assets.grading.conclusion import STATUS_BY_HALT_REASON
from lostconv_assets.grading.grader import Grader
from lostconv_assets.records import Instruction
from lostconv_assets.runner.caller import Client
from lostconv_assets.runner.chunk import ChunkCalls
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.gradebook import Gradebook
from lostconv_assets.runner.jobs import Job, then
from lostconv_assets.runner.plan import Plan, Selected
from lostconv_assets.runner.standing import Standing, standing
from lostconv_assets.runner.stored import StoredConversation
from lostconv_assets.runner.translations import Translations, passages_of

FAULTS = (Fault.end_reason, Unreadable.end_reason)


@dataclass
class Tally:
    """How the planned conversations came to be."""

    advance: Callable[[int], None]
    played: set[str] = field(default_factory=set)
    """Their ids, since with batches a conversation is played a turn at a time."""
    n_reused: int = 0
    oldest_reused: datetime | None = None
    newest_reused: datetime | None = None
    counts_reuse: bool = True

    @property
    def n_played(self) -> int:
        return len(self.played)

    def reuse(self, count: int, oldest: datetime, newest: datetime) -> None:
        if not self.counts_reuse:
            return
        self.n_reused += count
        self.oldest_reused = min(self.oldest_reused or oldest, oldest)
        self.newest_reused = max(self.newest_reused or newest, newest)


def play_jobs(
    plan: Plan,
    conditions: list[Condition],
    client: Client,
    tally: Tally,
    translations: Mapping[str, Translations],
) -> Iterator[Job]:
    """A repetition at a time, moving through all tasks and settings in step, so an early stop is balanced."""
    for repetition in plan.repetitions:
        placed = []
        for condition in conditions:
            pending, found = find_pending(plan, condition, repetition)
            if found.played_between:
                tally.reuse(found.n_reusable, *found.played_between)
            tally.advance(len(plan.instructions[condition.task.name]) - len(pending))
            jobs = (
                ChunkInPlay(plan, condition, repetition, client, tally, translations).jobs(pending)
                if pending
                else []
            )
            placed += [(index / len(jobs), job) for index, job in enumerate(jobs)]
        placed = sorted(placed, key=lambda each: each[0])[::-1]
        while placed:  # popped, so that a finished chunk leaves memory
            yield placed.pop()[1]


def find_pending(plan: Plan, condition: Condition, repetition: int) -> tuple[list[Selected], Standing]:
    """The instructions of a chunk that still need work, and how all of it stands."""
    found = standing(plan, plan.chunk(condition, repetition))
    return [plan.instructions[condition.task.name][place] for place in found.pending], found


def pending_in_a_language(plan: Plan) -> Iterator[tuple[Condition, Instruction]]:
    for condition in (each for each in plan.conditions if each.user.translator):
        chunks = (find_pending(plan, condition, number)[0] for number in plan.repetitions)
        for instruction in dict.fromkeys(each.instruction for pending in chunks for each in pending):
            yield condition, instruction


class ChunkInPlay:
    """Holds a chunk's conversations until the last one ends, then writes them with their grades."""

    def __init__(
        self,
        plan: Plan,
        condition: Condition,
        repetition: int,
        client: Client,
        tally: Tally,
        translations: Mapping[str, Translations],
    ) -> None:
        self._condition, self._repetition, self._tally = condition, repetition, tally
        self._chunk, grading = plan.chunk(condition, repetition), plan.gradings[condition.task.name]
        self._grading_id, self._book = grading.grading_id, Gradebook(self._chunk, grading)
        self._stored = {each.instruction_hash: each for each in self._chunk.read()}
        self._base = plan.chunk(condition.base, repetition) if condition.base else None
        self._continued = {each.instruction_hash: each for each in self._base.read()} if self._base else {}
        speakers = [*condition.speakers, grading.labeller, grading.judge]
        self._calls = ChunkCalls(client, self._chunk, self._base, speakers, grading.grader_id)
        translator = condition.user.translator
        self._translated = translations[translator.translator_id].find if translator else None
        self._warn, self._is_changed = client.warn, False

    def jobs(self, pending: list[Selected]) -> list[Job]:
        return then([partial(self._play, selected) for selected in pending], self._finish)

    async def _play(self, selected: Selected) -> None:
        instruction, key = selected.instruction, selected.instruction.instruction_hash
        before, grader = self._book.look_up(self._starting_point(selected), instruction)
        after = before
        # Stored turns may be of any of an agent's sessions, so they go on in none: number 0.
        for session_number in count(0 if before.turns else 1):
            with suppress(SessionLost):
                after = before if before.halt else await self._played(before, grader, session_number)
                break
            before = replace(before, turns=(), grades={})
        if len(after.turns) > len(before.turns):
            self._tally.played.add(after.conversation_id)
            after = after if before.turns else replace(after, created_at=datetime.now(UTC))
        elif not after.halt and after.created_at:
            self._tally.reuse(1, after.created_at, after.created_at)
        self._book.enter(after, instruction)
        after = replace(after, grades={})
        self._is_changed |= after != self._stored.get(key)
        self._stored[key] = after
        # A stop passes through all that is left, which must not fill the bar.
        if not after.halt or after.halt.reason in STATUS_BY_HALT_REASON:
            self._tally.advance(1)

    async def _played(
        self, start: StoredConversation, grader: Grader, session_number: int
    ) -> StoredConversation:
        if halt := self._untranslated(grader.instruction):
            return replace(start, halt=halt)
        episode = Episode(
            self._condition.scenario,
            grader,
            start,
            self._repetition,
            start.conversation_id,
            translated=self._translated,
        )
        caller = replace(
            self._calls.caller(start.instruction_hash),
            takes_tool_calls=grader.task.takes_tool_calls,
            session_number=session_number,
        )
        async with aclosing(caller.session):
            await episode.play(caller)
        return episode.conversation

    def _untranslated(self, instruction: Instruction) -> Halt | None:
        """Asked before the first turn, so that nothing is paid for a conversation that cannot end."""
        try:
            if self._translated:
                list(map(self._translated, passages_of(self._condition, instruction)))
        except (Fault, RunStopped) as error:
            return Halt.of(error)
        return None

    def _starting_point(self, selected: Selected) -> StoredConversation:
        """It has a halt only if the conversation that it continues has."""
        key = selected.instruction.instruction_hash
        stored = self._stored.get(key) or StoredConversation(
            conversation_id=self._chunk.conversation_id(key),
            condition_id=self._condition.condition_id,
            instruction_hash=key,
            repetition=self._repetition,
            instruction_sets=[],
            grading_ids=[],
            created_at=datetime.now(UTC),
        )
        turns, base = stored.turns, self._continued.get(key)
        if self._condition.assistant.model.has_session and stored.halt and stored.halt.reason in FAULTS:
            turns = ended_by_its_fault(self._condition.task, selected.instruction, turns) or turns
        if base and len(turns) <= len(base.turns):
            turns = base.continued().turns
        return replace(
            stored,
            turns=turns,
            language=self._condition.user.foreign_language,
            halt=base.halt if base else None,
            instruction_sets=list(dict.fromkeys(stored.instruction_sets + selected.instruction_sets)),
            grading_ids=[
                *(each for each in stored.grading_ids if each != self._grading_id),
                self._grading_id,
            ],
        )

    def _finish(self) -> None:
        self._calls.close()
        conversations, is_whole = list(self._stored.values()), self._book.is_up_to_date
        if self._is_changed:
            self._chunk.write(conversations, self._base)
        self._book.write(conversations, is_whole)
        # Now, while other calls are in flight, and not for all chunks once the last has come back.
        if (warning := self._chunk.store_calls()) and self._warn:
            self._warn(warning)
