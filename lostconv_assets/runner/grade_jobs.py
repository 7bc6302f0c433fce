"""Fills the gaps in stored grades, and regrades. It never calls the assistant."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from lostconv_assets.grading.grader import LEFT_OPEN
from lostconv_assets.home import Home
from lostconv_assets.instructions.stored import stored_instructions
from lostconv_assets.records import Instruction
from lostconv_assets.runner.caller import Client
from lostconv_assets.runner.chunk import Chunk, ChunkCalls
from lostconv_assets.runner.gradebook import Gradebook
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.jobs import Job, then
from lostconv_assets.runner.stored import StoredConversation
from lostconv_assets.store.tables import TRANSCRIPTS


def grade_jobs(
    home: Home,
    chunks: Sequence[Chunk],
    gradings: Sequence[Grading],
    client: Client,
    label_all: Callable[[Chunk], Collection[str]] = lambda chunk: (),
) -> Iterator[Job]:
    """Covers each chunk under those of `gradings` that it was asked for.

    Outside the conversations of `label_all`, a model labels only the replies that can decide a score.
    """
    instructions = cache(partial(stored_instructions, home))
    for chunk in chunks:
        for grading in (each for each in gradings if each.task.name == chunk.task):
            book, wanted = Gradebook(chunk, grading), label_all(chunk)
            if (not book.is_up_to_date or book.has_gaps(wanted)) and _is_asked_for(chunk, grading):
                yield from _chunk_jobs(chunk, grading, book, client, instructions(chunk.task), wanted)


def _is_asked_for(chunk: Chunk, grading: Grading) -> bool:
    rows = TRANSCRIPTS.read(chunk.transcripts, ["grading_ids"])
    return any(grading.grading_id in row["grading_ids"] for row in rows)


def _chunk_jobs(
    chunk: Chunk,
    grading: Grading,
    book: Gradebook,
    client: Client,
    instructions: Mapping[str, Instruction],
    label_all: Collection[str],
) -> list[Job]:
    conversations = [each for each in chunk.read() if grading.grading_id in each.grading_ids]
    calls = ChunkCalls(client, chunk, chunk.base, [grading.labeller, grading.judge], grading.grader_id)

    async def grade(stored: StoredConversation) -> None:
        # Where the instruction is no longer stored, what was derived from it stands.
        if not (instruction := instructions.get(stored.instruction_hash)):
            return
        stored, grader = book.look_up(stored, instruction)
        grader = replace(grader, models=calls.caller(stored.instruction_hash))
        grades, is_wanted = dict(stored.grades), stored.conversation_id in label_all
        for turn in (each for each in stored.turns if not each.is_planted):
            if is_wanted and grader.has_labeller and grades.get(turn.turn) == LEFT_OPEN:
                grades[turn.turn] = await grader.label_left_open(stored.turns[: turn.turn])
            elif turn.turn not in grades or (is_wanted and not grades[turn.turn].label):
                grades[turn.turn] = await grader.label(stored.turns[: turn.turn], is_wanted)
        book.enter(await grader.settle(replace(stored, grades=grades)), instruction)

    def finish() -> None:
        calls.close()
        book.write(conversations)

    return then([partial(grade, each) for each in conversations], finish)
