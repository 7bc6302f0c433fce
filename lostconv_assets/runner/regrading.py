"""Grades a stored condition again with today's scorer. It calls no model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lostconv_assets.errors import RunStopped
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Mark
from lostconv_assets.runner.calls import Line, Spending
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.constraints import answer_hash
from lostconv_assets.runner.derived import derivation_jobs
from lostconv_assets.runner.extraction import Extractor
from lostconv_assets.runner.grading import Extraction, Grading
from lostconv_assets.runner.scene import Scene, Turn
from lostconv_assets.runner.scoring import Scorer
from lostconv_assets.runner.workers import work_through
from lostconv_assets.store.tables import CONSTRAINTS, SCORES, TRANSCRIPTS, Row, read_notes
from lostconv_assets.tasks.base import JudgedTask

NEEDS_A_CALL = "The new scorer needs a new label or verdict. `lostconv run` with the same options gets it."


@dataclass(frozen=True)
class StoredGrading(Grading):
    """Today's scorer with a labeller and a judge that are known only by what they have said."""

    stored: Row = field(default_factory=dict)
    """The row of `gradings` that it replaces."""

    @cached_property
    def grader_id(self) -> str:
        return str(self.stored["grader_id"])

    @property
    def has_labeller(self) -> bool:
        return bool(self.stored["labeller"] != "rules")

    @property
    def has_judge(self) -> bool:
        return isinstance(self.task, JudgedTask) and self.stored["judge"] != self.task.stand_in

    def row(self) -> Row:
        return self.stored | {"grading_id": self.grading_id, "scorer_version": self.task.scorer_version}

    async def extract_by_model(self, scene: Scene, turns: Sequence[Turn]) -> Extraction:
        raise RunStopped(NEEDS_A_CALL)

    async def score(self, scene: Scene, turn: Turn, answer: str) -> Mark:
        if self.has_judge:
            raise RunStopped(NEEDS_A_CALL)
        return await super().score(scene, turn, answer)


async def regrade(chunks: Sequence[Chunk], old_id: str, grading: Grading) -> None:
    """Put `grading` in the place of `old_id`, and derive it. The caller holds the model's lock."""
    home = chunks[0].home
    pool = ModelPool(home, Budget(0.0))
    pool.stop(RunStopped(NEEDS_A_CALL))  # the journal still answers
    line = Line(pool, home.journal / chunks[0].model_folder, None, Spending())
    for chunk in chunks:
        _replace_grading(chunk, old_id, grading.grading_id)
    for derivation in (Extractor, Scorer):
        jobs = derivation_jobs(derivation, home, chunks, [grading], line)
        await work_through(jobs, os.cpu_count() or 1, lambda _: None)
    for chunk in chunks:
        _keep_constraints(chunk, old_id, grading.grading_id)
        chunk.constraints(old_id).unlink(missing_ok=True)


def _replace_grading(chunk: Chunk, old_id: str, new_id: str) -> None:
    rows = TRANSCRIPTS.read(chunk.transcripts)
    if outdated := [row for row in rows if old_id in row["grading_ids"]]:
        for row in outdated:
            asked = [new_id if each == old_id else each for each in row["grading_ids"]]
            row["grading_ids"] = [each for at, each in enumerate(asked, 1) if each not in asked[at:]]
        base = read_notes(chunk.transcripts).get("continues")
        TRANSCRIPTS.write(chunk.transcripts, rows, **({"continues": base} if base else {}))


def _keep_constraints(chunk: Chunk, old_id: str, new_id: str) -> None:
    """Those of the final answers that have not changed."""
    if not chunk.constraints(old_id).exists() or chunk.constraints(new_id).exists():
        return
    finals = {
        (row["conversation_id"], answer_hash(row["attempts"][-1] if row["attempts"] else None))
        for row in SCORES.read(chunk.scores(new_id))
        if row["status"] == "completed"
    }
    rows = CONSTRAINTS.read(chunk.constraints(old_id))
    kept = [row for row in rows if (row["conversation_id"], row["answer_hash"]) in finals]
    CONSTRAINTS.write(chunk.constraints(new_id), [row | {"grading_id": new_id} for row in kept])
