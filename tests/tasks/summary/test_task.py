import asyncio
import json
from pathlib import Path

import pytest

from benchmarks.agreement.summary import measure
from lostconv_assets.errors import Fault
from lostconv_assets.tasks.sources import SourceAbsent
from lostconv_assets.tasks.summary.bullets import read_bullets
from lostconv_assets.tasks.summary.judge import read_match
from lostconv_assets.tasks.summary.task import SummaryTask
from tests.support.scripted import instruction_of, make, starter_record, validated

TASK = make(SummaryTask)
RECORD = starter_record("summary")
RIGHT = "- The library will open on Sundays [1][3]\n- It is adding a cafe [2]"


class ScriptedJudge:
    def __init__(self, *replies):
        self.replies, self.messages = list(replies), []

    async def ask(self, system_prompt, message, parse):
        self.messages.append(message)
        while self.replies:
            if (parsed := parse(self.replies.pop(0))) is not None:
                return parsed
        raise Fault("no usable reply")


def judged(answer, judge):
    return asyncio.run(TASK.judge(instruction_of(RECORD), answer, judge)).score


def with_shards(*numbers):
    return instruction_of(RECORD | {"shards": [{"shard": "", "doc_idxs": each} for each in numbers]})


def test_the_rebuilt_instructions_are_valid_and_each_form_shows_each_document_once(shared_data):
    task = make(SummaryTask, shared_data / "sources")
    validation = validated(task, shared_data / "sharded/summary_rebuilt.json")
    assert [(row.problems, row.doubts) for row in validation.rows] == [({}, [])] * 3
    assert ["2 rows: Not checked" in warning for warning in validation.warnings] == [True]
    for instruction in (row.instruction for row in validation.rows):
        sharded = "\n".join(task.shard_message(instruction, shard) for shard in instruction.shards)
        for sent in (
            sharded,
            task.full_message(instruction),
            task.concat_message(instruction, instruction.shards),
        ):
            for each in instruction.fields["documents"]:
                assert sent.count(f"[{each['document_index']}]:\n{each['document_text'].strip()}") == 1


def test_a_document_that_shards_repeat_is_shown_once():
    instruction = with_shards([1, 1], [1], [2, 1])
    messages = [TASK.shard_message(instruction, shard) for shard in TASK.playable_shards(instruction)]
    assert [(each.count("Document ["), "Rewrite" in each) for each in messages] == [(1, False), (1, True)]
    assert "Document [3]" not in TASK.full_message(instruction)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [([9], "document 9"), ("1", "`doc_idxs`"), ([[1]], "`doc_idxs`"), (None, "`doc_idxs`")],
)
def test_a_bad_shard_is_named(numbers, cause):
    instruction = with_shards([1], numbers)
    assert len(TASK.playable_shards(instruction)) == 2
    (problem,) = TASK.field_problems(instruction)
    assert "shard 2" in problem and cause in problem


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"insights": []}, "insights"),
        ({"insightid2ref_citations": {"sundays": [1]}}, "insight cafe"),
        ({"documents": RECORD["documents"] * 2}, "two documents"),
    ],
)
def test_a_bad_field_is_named(change, cause):
    assert cause in TASK.field_problems(instruction_of(RECORD | change))[0]


def test_a_shard_is_empty_without_documents():
    instruction = with_shards([1], [])
    assert [TASK.is_empty(shard) for shard in TASK.playable_shards(instruction)] == [False, True]
    assert TASK.doubts(instruction) == ["no document in its shards holds insight cafe"]


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (RIGHT, 100),
        ("- The library will open on Sundays [1]", 100 * (2 / 3) / 2),
        ("- The library will open on Sundays\n- It is adding a cafe [1]", 0),
        ("- The library is nice [1][2][3]", 0),
        (f"- {'word ' * 300}\n{RIGHT}", 0),
        ("", 0),
    ],
    ids=range(6),
)
def test_the_lexical_score(answer, score):
    verdict = TASK.score(instruction_of(RECORD), answer)
    assert (verdict.score, verdict.basis) == (pytest.approx(score), "lexical")


def test_recall_counts_listed_documents_that_were_not_shown():
    instruction = instruction_of(
        RECORD | {"insightid2ref_citations": {"sundays": [1, 3], "cafe": [2, 50, 60]}}
    )
    assert TASK.score(instruction, RIGHT).score == 75


def test_the_judges_coverage_is_weighed_by_its_bullets_citations():
    judge = ScriptedJudge(
        '{"coverage": "full", "bullet": 3}',
        '```json\n{"coverage": "Full", "bullet": "2"}\n```',
        '{"coverage": "partial", "bullet": 1}',
    )
    assert judged("- Coffee soon [2]\n- Longer hours [1, 2]", judge) == pytest.approx(100 * (0.5 + 0.5) / 2)
    prefix = "Bullets:\n1. Coffee soon\n2. Longer hours\n\nInsight:\n"
    assert judge.messages == [prefix + each["insight"] for each in RECORD["insights"]]


def test_a_judge_that_returns_broken_json_is_a_fault_and_never_0():
    with pytest.raises(Fault):
        judged(RIGHT, ScriptedJudge(*['{"coverage": "none"'] * 3))


def test_the_judge_sees_only_the_words_that_count():
    judge = ScriptedJudge(*['{"coverage": "none", "bullet": null}'] * 2)
    assert judged(f"- {'word ' * 320}[1]", judge) == 0
    assert judge.messages[0].count("word") == 300
    assert judged("---", ScriptedJudge()) == 0


@pytest.mark.parametrize(
    "said",
    [{"bullet": bullet} for bullet in (0, 3, -1, None, True, 1.5, [1, 2], "NA")]
    + [{"coverage": coverage} for coverage in ("mostly", None, ["full"])],
)
def test_an_unusable_judgement(said):
    assert read_match(json.dumps({"coverage": "full", "bullet": 1} | said), read_bullets(RIGHT)) is None


def mismatch(insight=None, document=None):
    documents = [each | {"document_id": f"d{each['document_index']}"} for each in RECORD["documents"]]
    topic = {"topic_id": "t", "subtopics": [{"insights": RECORD["insights"]}], "documents": documents}
    Path("sources/summhay").mkdir(parents=True, exist_ok=True)
    Path("sources/summhay/topic_conv5.json").write_text(json.dumps(topic))
    changed = {
        "insights": [RECORD["insights"][0] | (insight or {})],
        "documents": [documents[0] | (document or {}), *documents[1:]],
    }
    record = RECORD | {"topic_id": "t", "subtopic_id": "s"} | changed
    return make(SummaryTask).source_mismatch(instruction_of(record))


def test_another_text_under_a_known_id_is_a_mismatch():
    assert mismatch() is None
    assert "insight sundays" in mismatch(insight={"insight": "Fines are going up."})
    assert "document d1" in mismatch(document={"document_text": "Fines are going up."})


@pytest.mark.parametrize(
    "change",
    [
        {"insight": "The library will soon open on Sundays."},
        {"insight_id": "cafe", "insight": "Adding a cafe."},
    ],
)
def test_what_a_revision_could_explain_skips_the_check(change):
    with pytest.raises(SourceAbsent, match="otherwise"):
        mismatch(insight=change)
    with pytest.raises(SourceAbsent, match="lacks them"):
        mismatch(document={"document_id": "new", "document_text": "Fines are going up."})


@pytest.mark.slow
def test_the_lexical_judge_has_its_fitted_thresholds_and_beats_a_constant(shared_data):
    candidates, thresholds, lexical, *_, constant = measure(shared_data)
    assert candidates.rate == thresholds.rate == 1
    assert lexical.rate > constant.rate
