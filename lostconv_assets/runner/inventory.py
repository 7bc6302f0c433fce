"""What a stored chunk holds, whichever plan asked for it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from lostconv_assets.grading.conclusion import SETTLED
from lostconv_assets.hashing import content_hash
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.store.digests import digest_of
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, SCORES, TRANSCRIPTS, read_notes


class Asked(BaseModel):
    """From the transcripts alone."""

    grading_ids: list[str]
    halt_reasons: list[str]


class Inventory(BaseModel):
    """The counts have each conversation once, under its latest grading."""

    n_begun: int
    statuses: dict[str, int]
    labels: dict[str, int]
    skipped: list[str]
    """The hashes of the instructions that did not fit the model here."""
    is_settled: bool
    """Under each of its gradings the grades are of these very transcripts, and no score is wanting."""
    is_labelled: bool
    """Under each of them, every reply has a label."""

    def is_graded(self, labels_all: bool) -> bool:
        """Whether grading it again could add nothing."""
        return self.is_settled and (self.is_labelled or not labels_all)


def asked_of(chunk: Chunk) -> Asked:
    def read() -> Asked:
        stored = TRANSCRIPTS.frame([chunk.transcripts], ["grading_ids", "halt_reason"])
        return Asked(
            grading_ids=sorted({each for ids in stored["grading_ids"].to_list() for each in ids}),
            halt_reasons=sorted(set(stored["halt_reason"].drop_nulls())),
        )

    return digest_of(chunk.home, Asked, [chunk.transcripts], "", read)


def inventory(chunk: Chunk, skipped_elsewhere: Sequence[str] = ()) -> Inventory:
    """The instructions whose hashes are in `skipped_elsewhere` count as skipped here too."""
    grading_ids = asked_of(chunk).grading_ids
    files = [*map(chunk.scores, grading_ids), *map(chunk.extracted_answers, grading_ids)]
    # Another file is first, so that the two are kept side by side.
    files.insert(len(files) if skipped_elsewhere else 0, chunk.transcripts)
    read = partial(_read, chunk, grading_ids, set(skipped_elsewhere))
    return digest_of(chunk.home, Inventory, files, content_hash([grading_ids, skipped_elsewhere]), read)


def _read(chunk: Chunk, grading_ids: list[str], skipped_elsewhere: set[str]) -> Inventory:
    key = ["conversation_id", "grading_id"]
    asked = TRANSCRIPTS.frame([chunk.transcripts], ["conversation_id", "instruction_hash", "grading_ids"])
    latest = {(conversation, ids[-1]): instruction for conversation, instruction, ids in asked.iter_rows()}
    scores = SCORES.frame(map(chunk.scores, grading_ids), [*key, "status", "n_turns"]).rows()
    labels = EXTRACTED_ANSWERS.frame(
        map(chunk.extracted_answers, grading_ids), [*key, "label", "blocks_score"]
    ).rows()
    statuses = {(conversation, grading): status for conversation, grading, status, _ in scores}
    return Inventory(
        n_begun=sum(bool(n_turns) for *place, _, n_turns in scores if tuple(place) in latest),
        statuses=Counter(
            "skipped" if instruction in skipped_elsewhere else statuses.get(place, "unfinished")
            for place, instruction in latest.items()
        ),
        labels=Counter(label for *place, label, _ in labels if label is not None and tuple(place) in latest),
        skipped=[instruction for place, instruction in latest.items() if statuses.get(place) == "skipped"],
        is_settled=all(is_up_to_date(chunk, each) for each in grading_ids)
        and all(status in SETTLED for status in statuses.values())
        and not any(label is None and blocks_score for *_, label, blocks_score in labels),
        is_labelled=all(label is not None for *_, label, _ in labels),
    )


def is_up_to_date(chunk: Chunk, grading_id: str) -> bool:
    """Whether its labels and scores under this grading were made from the transcripts as they are."""
    transcripts, labels, scores = map(
        read_notes, [chunk.transcripts, chunk.extracted_answers(grading_id), chunk.scores(grading_id)]
    )
    made_from = [labels.get("made_from"), scores.get("made_from")]
    return made_from == [transcripts.get("revision"), labels.get("revision")]
