"""How much is stored under a model's name, counted as the warehouse counts it."""

from dataclasses import dataclass

import polars as pl

from lostconv_assets.home import Home
from lostconv_assets.runner.chunk import Chunk, stored_chunks
from lostconv_assets.store.tables import (
    CONDITIONS,
    EVALUATIONS,
    EXTRACTED_ANSWERS,
    FORGOTTEN,
    IMPORTED_PREFIX,
    SCORES,
    TRANSCRIPTS,
    Row,
)

STATUSES = ("completed", "failed", "unfinished", "skipped")
KEY = ["conversation_id", "grading_id"]


@dataclass(frozen=True)
class StoredCounts:
    n_begun: int
    statuses: dict[str, int]
    labels: dict[str, int]


def count_stored(home: Home, model: str) -> StoredCounts:
    """Each conversation counts once, under its latest grading."""
    conditions = {
        (folder, row["condition_id"]): row
        for path in CONDITIONS.files(home)
        if not (folder := path.parent.parent.name).startswith(IMPORTED_PREFIX)
        for row in CONDITIONS.read(path)
        if row["model"] == model
    }
    for folder in {folder for folder, _ in conditions}:
        for condition_id in _forgotten_conditions(home, folder):
            conditions.pop((folder, condition_id), None)
    graded = [
        _graded(chunk, conditions[folder, chunk.condition_id])
        for folder in {folder for folder, _ in conditions}
        for chunk in stored_chunks(home, folder)
        if (folder, chunk.condition_id) in conditions
    ]
    if not graded:
        return StoredCounts(0, dict.fromkeys(STATUSES, 0), {})
    conversations, labels = (pl.concat(frames) for frames in zip(*graded, strict=True))
    status = pl.col("status").fill_null("unfinished")
    is_skipped = (status == "skipped").any().over("framing", "instruction_hash")
    statuses = conversations.select(pl.when(is_skipped).then(pl.lit("skipped")).otherwise(status)).to_series()
    return StoredCounts(
        n_begun=conversations.filter(pl.col("n_turns") > 0).height,
        statuses={name: int((statuses == name).sum()) for name in STATUSES},
        labels=dict(labels["label"].drop_nulls().value_counts().sort("label").iter_rows()),
    )


def _forgotten_conditions(home: Home, folder: str) -> pl.Series:
    """Those that only forgotten evaluations use."""
    marks = FORGOTTEN.frame(FORGOTTEN.files(home, folder), ["evaluation_id"])["evaluation_id"]
    uses = EVALUATIONS.frame(EVALUATIONS.files(home, folder), ["evaluation_id", "condition_id"])
    is_forgotten = pl.col("evaluation_id").is_in(marks.implode()).all().over("condition_id")
    return uses.filter(is_forgotten)["condition_id"]


def _graded(chunk: Chunk, condition: Row) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its conversations with their statuses, and their labels."""
    asked = TRANSCRIPTS.frame(
        [chunk.transcripts], ["conversation_id", "instruction_hash", "grading_ids"]
    ).select(
        "conversation_id",
        "instruction_hash",
        grading_id=pl.col("grading_ids").list.last(),
        framing=pl.lit(f"{condition['assistant_id']}/{condition['framing_hash']}"),
    )
    gradings = asked["grading_id"].unique()
    scores = SCORES.frame(map(chunk.scores, gradings), [*KEY, "status", "n_turns"])
    labels = EXTRACTED_ANSWERS.frame(map(chunk.extracted_answers, gradings), [*KEY, "label"])
    return asked.join(scores, KEY, how="left"), labels.join(asked, KEY, how="semi")
