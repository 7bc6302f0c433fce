"""One repetition of one condition: the unit that is journalled, stored and held in memory."""

from dataclasses import dataclass, replace
from pathlib import Path

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.store.journal import read_journal
from lostconv_assets.store.tables import (
    CONSTRAINTS,
    EXTRACTED_ANSWERS,
    LLM_CALLS,
    SCORES,
    TRANSCRIPTS,
    read_notes,
)


@dataclass(frozen=True)
class Chunk:
    home: Home
    model_folder: str
    task: str
    name: str

    def conversation_id(self, instruction_hash: str) -> str:
        condition_id, _, repetition = self.name.partition("-")
        return conversation_id(condition_id, instruction_hash, int(repetition))

    @property
    def base(self) -> "Chunk | None":
        """The chunk whose conversations its stored ones continue."""
        name = read_notes(self.transcripts).get("continues")
        return replace(self, name=name) if name else None

    @property
    def journal(self) -> Path:
        return self.home.journal / self.model_folder / self.task / f"{self.name}.jsonl"

    @property
    def transcripts(self) -> Path:
        return TRANSCRIPTS.path(self.home, self.model_folder, self.task, self.name)

    def extracted_answers(self, grading_id: str) -> Path:
        return EXTRACTED_ANSWERS.path(self.home, self.model_folder, self.task, f"{self.name}-{grading_id}")

    def scores(self, grading_id: str) -> Path:
        return SCORES.path(self.home, self.model_folder, self.task, f"{self.name}-{grading_id}")

    def constraints(self, grading_id: str) -> Path:
        return CONSTRAINTS.path(self.home, self.model_folder, self.task, f"{self.name}-{grading_id}")

    def store_calls(self) -> None:
        """Bring `llm_calls` up to date with the journal."""
        path = LLM_CALLS.path(self.home, self.model_folder, self.task, self.name)
        journal_bytes = str(self.journal.stat().st_size)
        if read_notes(path).get("journal_bytes") != journal_bytes:
            calls = {entry.call_id: vars(entry) | vars(entry.reply) for entry in read_journal(self.journal)}
            LLM_CALLS.write(path, list(calls.values()), journal_bytes=journal_bytes)


def conversation_id(condition_id: str, instruction_hash: str, repetition: int) -> str:
    return content_hash([condition_id, instruction_hash, repetition])


def stored_chunks(home: Home, model_folder: str) -> list[Chunk]:
    return [
        Chunk(home, model_folder, path.parent.name, path.stem)
        for path in TRANSCRIPTS.files(home, model_folder)
    ]


def journalled_chunks(home: Home, model_folder: str) -> list[Chunk]:
    paths = sorted((home.journal / model_folder).glob("*/*.jsonl"))
    return [Chunk(home, model_folder, path.parent.name, path.stem) for path in paths]
