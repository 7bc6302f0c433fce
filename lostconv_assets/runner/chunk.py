"""One repetition of one condition: the unit that is journalled, stored and held in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.runner.caller import Caller, Client
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.runner.stored import StoredConversation
from lostconv_assets.store.journal import Journal
from lostconv_assets.store.spend import store_calls
from lostconv_assets.store.tables import (
    CONSTRAINTS,
    EXTRACTED_ANSWERS,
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

    @property
    def condition_id(self) -> str:
        return self.name.partition("-")[0]

    @property
    def repetition(self) -> int:
        return int(self.name.partition("-")[2])

    def conversation_id(self, instruction_hash: str) -> str:
        return conversation_id(self.condition_id, instruction_hash, self.repetition)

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

    def read(self) -> list[StoredConversation]:
        """Without their grades."""
        return [StoredConversation.of(row) for row in TRANSCRIPTS.read(self.transcripts)]

    def write(self, conversations: Iterable[StoredConversation], base: "Chunk | None") -> None:
        rows = [each.transcript_row() for each in conversations]
        TRANSCRIPTS.write(self.transcripts, rows, **({"continues": base.name} if base else {}))

    def scores_of(self, grading_id: str) -> dict[str, float | None]:
        """By conversation."""
        rows = SCORES.read(self.scores(grading_id), ["conversation_id", "score"])
        return {row["conversation_id"]: row["score"] for row in rows}

    def store_calls(self) -> str | None:
        """Bring `llm_calls` up to date with the journal. Gives a warning if that has lost calls."""
        return store_calls(self.home, self.journal)


class ChunkCalls:
    """The callers of a chunk's conversations, on its journal and on that of the chunk which it continues."""

    def __init__(
        self,
        client: Client,
        chunk: Chunk,
        base: Chunk | None,
        speakers: Iterable[Speaker | None],
        grader_id: str,
    ) -> None:
        self._client, self._grader_id = client, grader_id
        self._speakers = {each.role: each for each in speakers if each}
        self._journals = [(each, Journal(each.journal)) for each in (chunk, base) if each]

    def caller(self, instruction_hash: str) -> Caller:
        places = [(journal, chunk.conversation_id(instruction_hash)) for chunk, journal in self._journals]
        return Caller(self._client, self._speakers, places, self._grader_id)

    def close(self) -> None:
        for _, journal in self._journals:
            journal.close()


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
