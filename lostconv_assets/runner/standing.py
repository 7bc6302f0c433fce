"""How the conversations that a plan asks of one chunk stand in its files."""

from collections import Counter
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from lostconv_assets.errors import Unreadable
from lostconv_assets.grading.conclusion import NOT_APPLICABLE, SETTLED
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.plan import Plan
from lostconv_assets.store.digests import digest_of
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, SCORES, TRANSCRIPTS, Row

NOT_SCORED: Row = {"status": "unfinished", "end_reason": None, "error": None}


class Standing(BaseModel):
    pending: list[int] = []
    """The places, among the plan's instructions of the task, of those that still need work."""
    n_reusable: int = 0
    played_between: tuple[datetime, datetime] | None = None
    """Of the reusable ones."""
    statuses: dict[str, int] = {}
    errors: dict[str, int] = {}
    n_unreadable: int = 0
    too_long: list[int] = []
    """The places of the skipped ones."""
    n_replies: int = 0
    n_cut_off: int = 0
    labels: dict[str, int] = {}
    label_errors: dict[str, int] = {}
    """Why replies that another run could label have no label."""


def standing(plan: Plan, chunk: Chunk) -> Standing:
    grading_id = plan.gradings[chunk.task].grading_id
    files = [chunk.scores(grading_id), chunk.extracted_answers(grading_id), chunk.transcripts]
    read = partial(_read, plan, chunk, grading_id)
    return digest_of(plan.home, Standing, files, plan.selection_hashes[chunk.task], read)


def _read(plan: Plan, chunk: Chunk, grading_id: str) -> Standing:
    selection = plan.instructions[chunk.task]
    rows = SCORES.read(chunk.scores(grading_id), ["conversation_id", *NOT_SCORED])
    stored = {row["conversation_id"]: row for row in rows}
    columns = ["conversation_id", "instruction_hash", "instruction_sets", "grading_ids", "created_at"]
    transcripts = {row["instruction_hash"]: row for row in TRANSCRIPTS.read(chunk.transcripts, columns)}
    if not (stored or transcripts or chunk.extracted_answers(grading_id).exists()):
        return Standing(pending=list(range(len(selection))), statuses={"unfinished": len(selection)})

    planned = [chunk.conversation_id(each.instruction.instruction_hash) for each in selection]
    scores = [stored.get(key, NOT_SCORED) for key in planned]
    pending, played_at = [], []
    for place, (selected, score) in enumerate(zip(selection, scores, strict=True)):
        row = transcripts.get(selected.instruction.instruction_hash)
        is_done = row and score["status"] in SETTLED and row["grading_ids"][-1] == grading_id
        if not (row and is_done and set(selected.instruction_sets) <= set(row["instruction_sets"])):
            pending.append(place)
        elif score["status"] != NOT_APPLICABLE:
            played_at.append(row["created_at"])
    replies = _replies(chunk, grading_id, set(planned))
    # It is counted with its conversation, which running again would not mend.
    unlabelled = (
        row
        for row in replies
        if row["label"] is None and not (row["blocks_score"] and row["halt_reason"] == Unreadable.end_reason)
    )
    return Standing(
        pending=pending,
        n_reusable=len(played_at),
        played_between=(min(played_at), max(played_at)) if played_at else None,
        statuses=Counter(row["status"] for row in scores),
        errors=Counter(
            row["error"] for row in scores if row["error"] is not None and row["status"] != "skipped"
        ),
        n_unreadable=sum(row["end_reason"] == Unreadable.end_reason for row in scores),
        too_long=[place for place, row in enumerate(scores) if row["status"] == "skipped"],
        n_replies=len(replies),
        n_cut_off=sum(bool(row["is_cut_off"]) for row in replies),
        labels=Counter(row["label"] for row in replies if row["label"] is not None),
        label_errors=Counter(row["error"] for row in unlabelled if row["error"] is not None),
    )


def _replies(chunk: Chunk, grading_id: str, conversation_ids: set[str]) -> list[Row]:
    columns = ["conversation_id", "label", "blocks_score", "halt_reason", "error", "is_cut_off"]
    rows = EXTRACTED_ANSWERS.read(chunk.extracted_answers(grading_id), columns)
    return [row for row in rows if row["conversation_id"] in conversation_ids]
