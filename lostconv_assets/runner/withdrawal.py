"""Removes the conversations that a stopped launch never began, once a later one no longer asks for them."""

from collections.abc import Collection

import polars as pl

from lostconv_assets.errors import AwaitingBatch, BudgetSpent, Interrupted, RunStopped
from lostconv_assets.runner.chunk import Chunk, stored_chunks
from lostconv_assets.runner.inventory import asked_of
from lostconv_assets.runner.plan import Plan
from lostconv_assets.store.tables import EVALUATIONS, TRANSCRIPTS

STOPS = [each.end_reason for each in (RunStopped, BudgetSpent, Interrupted, AwaitingBatch)]


def withdraw_unbegun(plan: Plan, sets: Collection[str]) -> None:
    """Within the plan's evaluations and `sets`. They hold no reply, so nothing is lost.

    Of a task or setting that the plan leaves out, only the runs beyond its own go. The others stay
    `unfinished`, or that task's figures would pass for whole.
    """
    planned = {each.condition_id for each in plan.conditions}
    evaluated = (
        EVALUATIONS.frame(EVALUATIONS.files(plan.home, plan.model_folder), ["evaluation_id", "condition_id"])
        .filter(pl.col("evaluation_id").is_in([each.evaluation_id for each in plan.evaluations]))
        .get_column("condition_id")
    )
    for chunk in stored_chunks(plan.home, plan.model_folder):
        is_beyond = chunk.repetition > plan.runs and chunk.condition_id in evaluated
        if (chunk.condition_id in planned or is_beyond) and set(STOPS) & set(asked_of(chunk).halt_reasons):
            stored = TRANSCRIPTS.frame(
                [chunk.transcripts], ["conversation_id", "halt_reason", "instruction_sets"]
            )
            stopped = stored.filter(
                pl.col("halt_reason").is_in(STOPS),
                pl.col("instruction_sets").list.set_difference(list(sets)).list.len() == 0,
            )
            if stopped.height:
                _withdraw(chunk, set(stopped["conversation_id"]) - plan.conversation_ids(chunk))


def _withdraw(chunk: Chunk, unwanted: Collection[str]) -> None:
    stored, base = chunk.read(), chunk.base
    inherited = {each.instruction_hash: len(each.turns) for each in base.read()} if base else {}
    kept = [
        each
        for each in stored
        if each.conversation_id not in unwanted or len(each.turns) > inherited.get(each.instruction_hash, 0)
    ]
    if len(kept) < len(stored):
        chunk.write(kept, base)
