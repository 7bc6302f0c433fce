"""What extraction and scoring share: find the stale files, and remake each one conversation at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

from lostconv_assets.home import Home
from lostconv_assets.records import Instruction
from lostconv_assets.runner.calls import Caller, Line
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.grading import Grading
from lostconv_assets.runner.scene import Scene
from lostconv_assets.runner.workers import Job
from lostconv_assets.store.journal import Journal
from lostconv_assets.store.tables import INSTRUCTIONS, TRANSCRIPTS, Row, Table, read_notes


class Derivation(ABC):
    """Remakes one file from a chunk's transcripts, under one grading."""

    table: ClassVar[Table]

    def __init__(self, chunk: Chunk, grading: Grading) -> None:
        self.chunk, self.grading = chunk, grading

    @property
    @abstractmethod
    def source(self) -> Path:
        """The file whose revision this one is made from."""

    @property
    @abstractmethod
    def target(self) -> Path: ...

    @abstractmethod
    async def derive(self, scene: Scene, transcript: Row, stored: list[Row]) -> list[Row]:
        """One conversation's rows, given those that it had before."""

    @abstractmethod
    def is_settled(self) -> bool:
        """False if trying again, on the same source, could add to the stored file."""

    def jobs(self, line: Line, instructions: Callable[[str], Mapping[str, str]]) -> Iterator[Job]:
        revision, notes = read_notes(self.source).get("revision"), read_notes(self.target)
        if revision is None or (notes.get("made_from") == revision and self.is_settled()):
            return
        grading_id = self.grading.grading_id
        asked = TRANSCRIPTS.read(self.chunk.transcripts, ["grading_ids"])
        if not any(grading_id in row["grading_ids"] for row in asked):
            return
        transcripts = [
            row for row in TRANSCRIPTS.read(self.chunk.transcripts) if grading_id in row["grading_ids"]
        ]
        rows = rows_by_conversation(self.table.read(self.target))
        journal = Journal(self.chunk.journal)
        base = self.chunk.base
        base_journal = Journal(base.journal) if base else None
        n_left = len(transcripts)

        async def derive_one(transcript: Row) -> None:
            nonlocal n_left
            conversation_id = transcript["conversation_id"]
            stored = rows.setdefault(conversation_id, [])
            # Where the instruction is no longer stored, what was derived from it stands.
            if content := instructions(self.chunk.task).get(transcript["instruction_hash"]):
                caller = Caller(line, journal, conversation_id)
                if base and base_journal:
                    base_id = base.conversation_id(transcript["instruction_hash"])
                    caller = replace(caller, base=Caller(line, base_journal, base_id))
                scene = Scene(self.grading.task, Instruction.model_validate_json(content), caller)
                rows[conversation_id] = await self.derive(scene, transcript, stored)
            n_left -= 1
            if not n_left:
                journal.close()
                made = [row for transcript in transcripts for row in rows[transcript["conversation_id"]]]
                self.table.write(self.target, made, made_from=revision)

        for transcript in transcripts:
            yield partial(derive_one, transcript)


def derivation_jobs(
    derivation: Callable[[Chunk, Grading], Derivation],
    home: Home,
    chunks: Sequence[Chunk],
    gradings: Sequence[Grading],
    line: Line,
) -> Iterator[Job]:
    """Covers the chunks under each of `gradings` that it was asked for."""

    @cache
    def instructions(task: str) -> dict[str, str]:
        paths = [path for path in INSTRUCTIONS.files(home) if path.stem == task]
        rows = (
            row for path in paths for row in INSTRUCTIONS.read(path, ["instruction_hash", "instruction_json"])
        )
        return {row["instruction_hash"]: row["instruction_json"] for row in rows}

    for chunk in chunks:
        for grading in gradings:
            if grading.task.name == chunk.task:
                yield from derivation(chunk, grading).jobs(line, instructions)


def rows_by_conversation(rows: Sequence[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row["conversation_id"], []).append(row)
    return grouped
