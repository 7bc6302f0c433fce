"""Reads criteria back from the journal, for marks that were stored without them. It calls no model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import cache, cached_property

from filelock import Timeout

from lostconv_assets.calls import finish
from lostconv_assets.errors import Fault
from lostconv_assets.home import Home
from lostconv_assets.instructions.stored import stored_instructions
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Criterion, Instruction, Mark
from lostconv_assets.runner.chunk import Chunk, stored_chunks
from lostconv_assets.runner.stored import criteria_rows, marks_of
from lostconv_assets.store.journal import read_journal
from lostconv_assets.store.locks import model_lock
from lostconv_assets.store.tables import GRADINGS, SCORES, read_notes
from lostconv_assets.tasks.base import JudgedTask, Parsed
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources

SOUGHT = {"criteria": "sought"}
"""The note on a file of scores to which the journal has nothing to add."""

Answer = tuple[str, str]
"""An instruction's hash, and an answer to it."""


def recover_criteria(home: Home, held: str | None = None) -> bool:
    """True if a file was changed. With `held`, only in that model folder, whose lock the caller has."""
    rows = [row for path in GRADINGS.files(home) for row in GRADINGS.read(path) if row["judge"]]
    tasks = load_tasks(Sources.of(home), Prompts()) if rows else {}
    is_changed = False
    for row in rows:
        task = tasks.get(row["task"])
        if not isinstance(task, JudgedTask) or row["judge"] == task.stand_in:
            continue
        # Another version of the scorer may have asked the judge something else.
        folders = home.journal.glob(f"*/{task.name}") if row["scorer_version"] == task.scorer_version else []
        for folder in (each.parent.name for each in folders if held in (None, each.parent.name)):
            recovery = Recovery(home, folder, task, row["grader_id"], row["grading_id"])
            if chunks := recovery.unsought():
                # Where a run has the model, or the home is read-only, a later command does it.
                with suppress(Timeout, PermissionError):
                    with nullcontext() if held else model_lock(home, folder):
                        recovery.mend(chunks)
                    is_changed = True
    return is_changed


class Recovery:
    """The scores of one model under one grading, and the judge's replies behind them."""

    def __init__(self, home: Home, folder: str, task: JudgedTask, grader_id: str, grading_id: str) -> None:
        self._home, self._task, self._grader_id, self._id = home, task, grader_id, grading_id
        self._chunks = [each for each in stored_chunks(home, folder) if each.task == task.name]

    def unsought(self) -> list[Chunk]:
        notes = ((chunk, read_notes(chunk.scores(self._id))) for chunk in self._chunks)
        return [chunk for chunk, found in notes if found and not SOUGHT.items() <= found.items()]

    def mend(self, chunks: Sequence[Chunk]) -> None:
        """Fills the column `criteria`, and changes no other."""
        for chunk in chunks:
            path, stored = chunk.scores(self._id), {each.conversation_id: each for each in chunk.read()}
            rows = SCORES.read(path)
            for row in (each for each in rows if each["conversation_id"] in stored):
                conversation = stored[row["conversation_id"]]
                if instruction := self._instructions.get(conversation.instruction_hash):
                    ruled = {
                        turn: mark.criteria or self._known.get((instruction.instruction_hash, answer), ())
                        for turn, answer, mark in marks_of(row)
                    }
                    turns = conversation.turns[: row["n_turns"]]
                    row["criteria"] = criteria_rows(self._task, instruction, turns, ruled)
            SCORES.write(path, rows, made_from=read_notes(path).get("made_from", ""), **SOUGHT)

    @cached_property
    def _instructions(self) -> Mapping[str, Instruction]:
        return stored_instructions(self._home, self._task.name)

    @cached_property
    def _known(self) -> dict[Answer, tuple[Criterion, ...]]:
        """Over all chunks, since an answer is judged once, in the first conversation that gives it."""
        return dict(found for chunk in self._chunks for found in self._known_in(chunk))

    def _known_in(self, chunk: Chunk) -> Iterator[tuple[Answer, tuple[Criterion, ...]]]:
        instructions = {chunk.conversation_id(key): each for key, each in self._instructions.items()}
        replies = cache(lambda: _judges_replies(chunk, self._grader_id))
        for row in SCORES.read(chunk.scores(self._id)):
            if instruction := instructions.get(row["conversation_id"]):
                for turn, answer, mark in marks_of(row):
                    criteria = mark.criteria or self._replayed(
                        instruction, answer, mark, replies().get((row["conversation_id"], turn), [])
                    )
                    if criteria:
                        yield (instruction.instruction_hash, answer), criteria

    def _replayed(
        self, instruction: Instruction, answer: str, mark: Mark, replies: Sequence[str]
    ) -> tuple[Criterion, ...] | None:
        """None unless these replies give the stored score, and none of them could be on another answer."""
        if not replies or self._task.field_problems(instruction):
            return None
        judge = _Replay(replies)
        try:
            found = finish(self._task.judge(instruction, answer, judge))
        except Fault:
            return None
        return found.criteria if found.score == mark.score and not judge.has_spare_ruling else None


class _Replay:
    """A judge that gives a turn's stored replies in their order. The journal does not hold the requests."""

    def __init__(self, replies: Sequence[str]) -> None:
        self._left = list(replies)
        self.has_spare_ruling = False

    async def ask(self, system_prompt: str, message: str, parse: Callable[[str], Parsed | None]) -> Parsed:
        while self._left:
            if (parsed := parse(self._left.pop(0))) is not None:
                self.has_spare_ruling = any(parse(text) is not None for text in self._left)
                return parsed
        raise Fault("The journal has no usable ruling.")


def _judges_replies(chunk: Chunk, grader_id: str) -> dict[tuple[str, int], list[str]]:
    """By conversation and turn."""
    replies = defaultdict(list)
    for call in read_journal(chunk.journal):
        if call.role == "judge" and call.grader_id == grader_id:
            replies[call.conversation_id, call.turn].append(call.reply.text)
    return replies
