"""Labels every stored reply and takes its answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from lostconv_assets.errors import Fault, RunStopped
from lostconv_assets.hashing import content_hash
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.derived import Derivation
from lostconv_assets.runner.earlier import earlier_labels
from lostconv_assets.runner.grading import Grading
from lostconv_assets.runner.scene import Scene, Turn, halt
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, Row


class Extractor(Derivation):
    table = EXTRACTED_ANSWERS

    def __init__(self, chunk: Chunk, grading: Grading, label_all: frozenset[str] = frozenset()) -> None:
        """Outside the conversations of `label_all`, a model labels only replies that can decide a score."""
        super().__init__(chunk, grading)
        self._label_all = label_all

    @property
    def source(self) -> Path:
        return self.chunk.transcripts

    @property
    def target(self) -> Path:
        return self.chunk.extracted_answers(self.grading.grading_id)

    def is_settled(self) -> bool:
        rows = self.table.read(self.target, ["conversation_id", "label", "blocks_score"])
        return not any(self._is_wanting(row) for row in rows)

    async def derive(self, scene: Scene, transcript: Row, stored: list[Row]) -> list[Row]:
        settled = {(row["turn"], row["reply_hash"]): row for row in stored if not self._is_wanting(row)}
        turns = [Turn(**turn) for turn in transcript["turns"]]
        scene = replace(scene, earlier_labels=self._earlier_labels.get(transcript["conversation_id"], []))
        return [
            settled.get((turn.turn, content_hash(turn.graded_text)))
            or await self._label(scene, turns[: turn.turn])
            for turn in turns
            if not turn.is_planted
        ]

    @cached_property
    def _earlier_labels(self) -> dict[str, list[Row]]:
        return earlier_labels(self.chunk, self.grading)

    def _is_wanting(self, row: Row) -> bool:
        return row["label"] is None and (row["blocks_score"] or row["conversation_id"] in self._label_all)

    async def _label(self, scene: Scene, turns: Sequence[Turn]) -> Row:
        row: Row = dict.fromkeys(self.table.schema) | {
            "conversation_id": scene.caller.conversation_id,
            "grading_id": self.grading.grading_id,
            "turn": turns[-1].turn,
            "reply_hash": content_hash(turns[-1].graded_text),
            "is_cut_off": turns[-1].finish_reason == "length",
            "blocks_score": False,
        }
        is_wanted = row["conversation_id"] in self._label_all
        try:
            if extraction := self.grading.extract_for_free(scene, turns[-1]):
                return row | vars(extraction)
            if not is_wanted and not await self._could_decide(scene, turns[-1]):
                return row
            return row | vars(await self.grading.extract_by_model(scene, turns))
        except (Fault, RunStopped) as error:
            return row | halt(error) | {"blocks_score": await self._could_decide(scene, turns[-1])}

    async def _could_decide(self, scene: Scene, turn: Turn) -> bool:
        try:
            return await self.grading.could_decide(scene, turn)
        except (Fault, RunStopped):
            return True
