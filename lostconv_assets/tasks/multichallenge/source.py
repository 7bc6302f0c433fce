"""MultiChallenge's conversations, as records in the format of an instruction file."""

from typing import Any

from lostconv_assets.downloads import Download
from lostconv_assets.reading import read_records
from lostconv_assets.tasks.sources import Source

QUESTIONS = Download(
    url="https://raw.githubusercontent.com/ekwinox117/multi-challenge/"
    "5ccefcca6a39020d66c1383c4e6a809cb07afa33/data/benchmark_questions.jsonl",
    path="benchmark_questions.jsonl",
    sha256="06c72d1ffa387481910d100b146295f28ab68c4ba0032743eac5c9195edb596e",
    size=2_270_010,
)


def as_instruction_record(row: dict[str, Any]) -> dict[str, Any]:
    """A shard is a message of the user's, with the fixed reply to it."""
    texts = [message["content"] for message in row["CONVERSATION"]]
    shards = [{"shard": text} for text in texts[::2]]
    for shard, reply in zip(shards, texts[1::2], strict=False):
        shard["reply"] = reply
    return {
        "task_id": f"multichallenge-{row['QUESTION_ID']}",
        "task": "multichallenge",
        "axis": row["AXIS"].lower(),
        "target_question": row["TARGET_QUESTION"],
        "pass_criteria": row["PASS_CRITERIA"].lower(),
        "shards": shards,
    }


MULTICHALLENGE: Source = Source(
    name="multichallenge",
    description="MultiChallenge: fixed conversations, each with an axis and a yes-or-no rubric question.",
    downloads=(QUESTIONS,),
    count_rows=lambda sources: len(read_records(sources.file(MULTICHALLENGE, QUESTIONS.path))),
    id_pattern="multichallenge-([0-9a-f]{24})",
)
