"""Plays the conversations of a plan that are not finished yet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from lostconv_assets.errors import Fault, RunStopped
from lostconv_assets.runner.calls import Caller, Line
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.earlier import earlier_labels
from lostconv_assets.runner.loop import converse
from lostconv_assets.runner.plan import Plan, Selected
from lostconv_assets.runner.scene import NOT_APPLICABLE, Scene, Turn, halt
from lostconv_assets.runner.scoring import SETTLED
from lostconv_assets.runner.workers import Job
from lostconv_assets.store.journal import Journal
from lostconv_assets.store.tables import SCORES, TRANSCRIPTS, Row


@dataclass
class Tally:
    """How the planned conversations came to be."""

    advance: Callable[[int], None]
    n_played: int = 0
    n_reused: int = 0
    oldest_reused: datetime | None = None
    newest_reused: datetime | None = None

    def reuse(self, created_at: datetime) -> None:
        self.n_reused += 1
        self.oldest_reused = min(self.oldest_reused or created_at, created_at)
        self.newest_reused = max(self.newest_reused or created_at, created_at)


def conversation_jobs(plan: Plan, conditions: list[Condition], line: Line, tally: Tally) -> Iterator[Job]:
    """A repetition at a time, moving through all tasks and settings in step, so an early stop is balanced."""
    for repetition in plan.repetitions:
        chunks = [ChunkInPlay(plan, condition, repetition, line, tally) for condition in conditions]
        jobs = [job for chunk in chunks for job in chunk.jobs()]
        for _, job in sorted(jobs, key=lambda placed: placed[0]):
            yield job


def find_pending(plan: Plan, condition: Condition, repetition: int) -> tuple[list[Selected], list[datetime]]:
    """The instructions of a chunk that still need work, and when each of the others was played."""
    chunk = plan.chunk(condition, repetition)
    grading_id = plan.gradings[chunk.task].grading_id
    scores = SCORES.read(chunk.scores(grading_id), ["conversation_id", "status"])
    settled = {row["conversation_id"]: row["status"] for row in scores if row["status"] in SETTLED}
    columns = ["conversation_id", "instruction_hash", "instruction_sets", "grading_ids", "created_at"]
    done = {
        row["instruction_hash"]: row
        for row in TRANSCRIPTS.read(chunk.transcripts, columns)
        if row["conversation_id"] in settled and row["grading_ids"][-1] == grading_id
    }
    pending, played_at = [], []
    for selected in plan.instructions[chunk.task]:
        row = done.get(selected.instruction.instruction_hash)
        if not row or not set(selected.instruction_sets) <= set(row["instruction_sets"]):
            pending.append(selected)
        elif settled[row["conversation_id"]] != NOT_APPLICABLE:
            played_at.append(row["created_at"])
    return pending, played_at


class ChunkInPlay:
    """Holds a chunk's transcripts until its last conversation ends, then writes them."""

    def __init__(self, plan: Plan, condition: Condition, repetition: int, line: Line, tally: Tally) -> None:
        self._condition, self._repetition, self._line, self._tally = condition, repetition, line, tally
        self._chunk = plan.chunk(condition, repetition)
        self._grading = plan.gradings[condition.task.name]
        self._journal = Journal(self._chunk.journal)
        self._pending, played_at = find_pending(plan, condition, repetition)
        self._n_left = len(self._pending)
        stored = TRANSCRIPTS.read(self._chunk.transcripts) if self._pending else []
        self._rows = {row["conversation_id"]: row for row in stored}
        self._base = plan.chunk(condition.base, repetition) if condition.base and self._pending else None
        self._base_journal = Journal(self._base.journal) if self._base else None
        base_rows = TRANSCRIPTS.read(self._base.transcripts) if self._base else []
        self._base_rows = {row["instruction_hash"]: row for row in base_rows}
        self._labels = earlier_labels(self._chunk, self._grading) if stored else {}
        self._is_changed = False
        for created_at in played_at:
            tally.reuse(created_at)
        tally.advance(len(plan.instructions[condition.task.name]) - len(self._pending))

    def jobs(self) -> list[tuple[float, Job]]:
        """Each with how far through the chunk it stands."""
        total = len(self._pending)
        return [
            (index / total, partial(self._play, selected)) for index, selected in enumerate(self._pending)
        ]

    async def _play(self, selected: Selected) -> None:
        conversation_id = self._condition.conversation_id(selected.instruction, self._repetition)
        stored = self._rows.get(conversation_id)
        row = self._asked_again(stored or self._new_row(conversation_id, selected), selected)
        instruction, base = selected.instruction, self._base_rows.get(selected.instruction.instruction_hash)
        caller = Caller(self._line, self._journal, conversation_id)
        if base and self._base_journal:
            caller = replace(caller, base=Caller(self._line, self._base_journal, base["conversation_id"]))
            if len(row["turns"]) <= len(base["turns"]):
                row["turns"] = [turn | {"is_last": False} for turn in base["turns"]]
        turns = [Turn(**turn) for turn in row["turns"]]
        shards, verdicts = self._condition.shards(instruction), self._grading.verdicts
        labels = self._labels.get(conversation_id, [])
        scene = Scene(self._condition.task, instruction, caller, shards, self._repetition, verdicts, labels)
        try:
            if base and base["halt_reason"]:
                row |= {"halt_reason": base["halt_reason"], "error": base["error"]}
            elif self._condition.steps(instruction, self._repetition) == []:
                row["halt_reason"] = NOT_APPLICABLE
            else:
                await converse(scene, self._condition, self._grading, turns)
        except (Fault, RunStopped) as error:
            row |= halt(error)
        finally:
            await caller.session.close()

        if len(turns) > len(row["turns"]):
            self._tally.n_played += 1
            if not row["turns"]:
                row["created_at"] = datetime.now(UTC)
        elif not row["halt_reason"]:
            self._tally.reuse(row["created_at"])
        self._rows[conversation_id] = row | {"turns": [vars(turn) for turn in turns]}
        self._is_changed |= self._rows[conversation_id] != stored
        self._tally.advance(1)
        self._n_left -= 1
        if not self._n_left:
            self._finish()

    def _new_row(self, conversation_id: str, selected: Selected) -> Row:
        return {
            "conversation_id": conversation_id,
            "condition_id": self._condition.condition_id,
            "instruction_hash": selected.instruction.instruction_hash,
            "repetition": self._repetition,
            "instruction_sets": [],
            "grading_ids": [],
            "created_at": datetime.now(UTC),
            "turns": [],
        }

    def _asked_again(self, row: Row, selected: Selected) -> Row:
        grading_id = self._grading.grading_id
        return row | {
            "instruction_sets": list(dict.fromkeys(row["instruction_sets"] + selected.instruction_sets)),
            "grading_ids": [other for other in row["grading_ids"] if other != grading_id] + [grading_id],
            "halt_reason": None,
            "error": None,
        }

    def _finish(self) -> None:
        self._journal.close()
        if self._is_changed:
            notes = {"continues": self._base.name} if self._base else {}
            TRANSCRIPTS.write(self._chunk.transcripts, list(self._rows.values()), **notes)
        self._rows, self._base_rows, self._labels = {}, {}, {}
