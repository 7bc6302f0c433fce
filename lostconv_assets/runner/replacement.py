"""Grades a stored condition again with today's scorer. It calls no model."""

import os
from collections.abc import Sequence
from dataclasses import replace

from lostconv_assets.errors import RunStopped
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.runner.caller import NEEDS_A_CALL, Client, Spending
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.constraints import answer_hash
from lostconv_assets.runner.grade_jobs import grade_jobs
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.jobs import work_through
from lostconv_assets.store.tables import CONSTRAINTS, SCORES


async def regrade(chunks: Sequence[Chunk], old_id: str, grading: Grading) -> None:
    """Put `grading` in the place of `old_id`, and derive it. The caller holds the model's lock."""
    home = chunks[0].home
    pool = ModelPool(home, Budget(0.0))
    pool.stop(RunStopped(NEEDS_A_CALL))  # the journal still answers
    client = Client(pool, home.journal / chunks[0].model_folder, None, Spending())
    for chunk in chunks:
        _replace_grading(chunk, old_id, grading.grading_id)
    await work_through(grade_jobs(home, chunks, [grading], client), os.cpu_count() or 1, lambda _: None)
    for chunk in chunks:
        _keep_constraints(chunk, old_id, grading.grading_id)
        chunk.constraints(old_id).unlink(missing_ok=True)


def _replace_grading(chunk: Chunk, old_id: str, new_id: str) -> None:
    def replaced(ids: list[str]) -> list[str]:
        asked = [new_id if each == old_id else each for each in ids]
        return [each for at, each in enumerate(asked, 1) if each not in asked[at:]]

    stored = chunk.read()
    if any(old_id in each.grading_ids for each in stored):
        chunk.write([replace(each, grading_ids=replaced(each.grading_ids)) for each in stored], chunk.base)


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
