"""Finds stored conversations that Ollama cut short before it was told not to."""

from functools import partial

from pydantic import BaseModel

from lostconv_assets.llm.ids import OLLAMA, split_id
from lostconv_assets.llm.tokens import is_too_few
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.plan import Plan
from lostconv_assets.store.digests import digest_of
from lostconv_assets.store.journal import read_journal


class Truncated(BaseModel):
    n_conversations: int


def truncation_warning(plan: Plan) -> str | None:
    model = plan.assistant.model
    if split_id(model)[0] != OLLAMA:
        return None
    # A remedy sends other messages than the dialogue's.
    plain = (condition for condition in plan.conditions if condition.remedy is None)
    n_cut = sum(_n_cut(plan.chunk(each, number)) for each in plain for number in plan.repetitions)
    if not n_cut:
        return None
    return (
        f"In {n_cut:,} of the stored conversations of {model.name}, Ollama read far fewer tokens than it was "
        "sent, so their scores are too low. Run it with a new --snapshot."
    )


def _n_cut(chunk: Chunk) -> int:
    files = [chunk.transcripts, chunk.journal]
    return digest_of(chunk.home, Truncated, files, "", partial(_truncated, chunk)).n_conversations


def _truncated(chunk: Chunk) -> Truncated:
    read = {
        (entry.conversation_id, entry.turn): entry.reply.prompt_tokens
        for entry in read_journal(chunk.journal)
        if entry.role == "assistant"
    }
    n_cut = 0
    for stored in chunk.read():
        n_tokens = read.get((stored.conversation_id, len(stored.turns)))
        n_cut += bool(n_tokens and is_too_few(n_tokens, stored.messages[:-1]))
    return Truncated(n_conversations=n_cut)
