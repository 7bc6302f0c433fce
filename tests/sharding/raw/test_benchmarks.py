import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.sharding.raw import BENCHMARKS, load_raw
from lostconv_assets.sharding.raw.spider_difficulty import difficulty
from lostconv_assets.sharding.raw.translation import shard_document
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import SourceAbsent, Sources


@pytest.fixture
def sources(shared_data):
    return Sources(shared_data / "sources", may_download=False)


@pytest.fixture
def released(shared_data):
    return lambda name: json.loads((shared_data / f"sharded/{name}.json").read_bytes())


def write_source(relative, rows):
    Path(relative).parent.mkdir(exist_ok=True)
    Path(relative).write_text("\n".join(map(json.dumps, rows)))
    return Sources(Path.cwd(), may_download=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHMARKS)
def test_records_are_valid_and_cross_checked(name, sources, home):
    raw = load_raw(name, sources, 5)
    records = [each.record | {"shards": each.shards or ["Help me.", each.text]} for each in raw]
    Path("set.json").write_text(json.dumps(records))
    tasks = load_tasks(sources, Prompts())

    validation = validate_set(load_set("set.json", home), tasks, sources, home)

    assert len(raw) == (1 if name == "livecodebench" else 5)
    assert [row.problems for row in validation.rows] == [{}] * len(raw)
    assert validation.warnings == []
    for each, row in zip(raw, validation.rows, strict=True):
        assert "shards" not in each.record
        assert (each.shards is not None) == (name in ("totto", "summhay"))
        assert [source.name for source in tasks[row.instruction.task].sources_needed(row.instruction)] == [
            name
        ]


@pytest.mark.parametrize(
    ("name", "task", "keys"),
    [
        ("gsm8k", "math", ["question", "answer"]),
        ("bfcl", "actions", ["fully_specified_question", "function", "reference_answer"]),
        ("spider", "database", ["fully_specified_question", "reference_sql", "spider_difficulty"]),
        ("humaneval", "code", ["prompt", "test", "metadata"]),
        ("livecodebench", "code", ["question_content", "metadata", "source"]),
    ],
)
def test_records_equal_the_released_ones_of_the_same_id(name, task, keys, sources, released):
    ours = {each.record["task_id"]: each.record for each in load_raw(name, sources, None)}
    theirs = [row for row in released(task) if name in row["task_id"].lower() and row.get("db_id") != "wta_1"]
    assert theirs
    for row in theirs:
        assert [ours[row["task_id"]][key] for key in keys] == [row[key] for key in keys]


def test_spider_difficulties_have_the_published_counts(sources):
    rows = json.loads((sources.root / "spider/dev.json").read_bytes())
    counts = Counter(difficulty(row["sql"]) for row in rows)
    assert counts == {"easy": 248, "medium": 446, "hard": 174, "extra": 166}


def test_spider_keeps_only_rows_whose_database_is_there(sources):
    here = Sources(Path.cwd(), may_download=False)
    Path("spider").mkdir()
    shutil.copy(sources.root / "spider/dev.json", "spider")
    with pytest.raises(SourceAbsent, match="sqlite is missing"):
        load_raw("spider", here, None)

    shutil.copytree(sources.root / "spider/database/singer", "spider/database/singer")
    records = [each.record for each in load_raw("spider", here, None)]

    assert {record["db_id"] for record in records} == {"singer"}
    assert records[0]["schema_sql"].count("CREATE TABLE") == 2


def test_livecodebench_leaves_out_hard_problems_and_those_that_read_input():
    row = {"question_content": "Add.", "difficulty": "easy", "metadata": '{"func_name": "add"}'}
    changes = [{"metadata": "{}"}, {"difficulty": "hard"}, {}]
    here = write_source(
        "livecodebench/a.jsonl", [row | c | {"question_id": n} for n, c in enumerate(changes)]
    )
    assert [each.origin for each in load_raw("livecodebench", here, 1)] == ["livecodebench, row 2"]


def test_a_table_is_revealed_in_steps_with_captions_of_other_pages_only():
    def row(number, page):
        cell = {"is_header": False, "column_span": 1, "row_span": 1}
        return {
            "example_id": number,
            "table": [[cell | {"value": "a<b", "column_span": 2}, cell | {"value": "c"}]],
            "highlighted_cells": [[0, 1]],
            "table_page_title": page,
            "table_section_text": "",
            "sentence_annotations": [{"final_sentence": f"Caption {number}."}],
        }

    here = write_source("totto/dev.jsonl", [row(1, "Ely"), row(2, "Ely"), row(3, "Rye")])
    [first] = load_raw("totto", here, 1)
    table, examples, highlighted, title = (shard["shard"] for shard in first.shards)

    assert '<tr><td colspan="2">a&lt;b</td><td>c</td></tr>' in table
    assert examples.splitlines()[1:] == ["Caption 3."]
    assert '<td colspan="2">a&lt;b</td><td class="highlighted">c</td>' in highlighted
    assert title.endswith(" Ely")


def test_a_summary_shows_every_insight_and_expects_only_citations_of_shown_documents(sources):
    raw = load_raw("summhay", sources, None)
    topics = [json.loads(path.read_bytes()) for path in sorted(sources.root.glob("summhay/*.json"))]
    subtopics = [(topic, subtopic) for topic in topics for subtopic in topic["subtopics"]]

    assert raw[:2] == load_raw("summhay", sources, 2)
    for each, (topic, subtopic) in zip(raw, subtopics, strict=True):
        shown = {number for shard in each.shards for number in shard["doc_idxs"]}
        assert (len(each.shards), len(shown)) == (10, 20)
        held = {document["document_id"]: document["insights_included"] for document in topic["documents"]}
        for key in (insight["insight_id"] for insight in subtopic["insights"]):
            holders = [d["document_index"] for d in each.record["documents"] if key in held[d["document_id"]]]
            assert holders
            assert each.record["insightid2ref_citations"][key] == holders
            assert set(holders) <= shown


def test_released_translations_lose_no_word_when_sharded_again(released):
    for row in released("translation"):
        words = [word for shard in shard_document(row["document_de"]) for word in shard["shard"].split()]
        assert words == row["document_de"].split()


@pytest.mark.parametrize("name", BENCHMARKS)
def test_an_absent_benchmark_says_where_to_get_it(name):
    with pytest.raises(SourceAbsent, match="https://"):
        load_raw(name, Sources(Path.cwd(), may_download=False), None)


def test_a_damaged_benchmark_is_named():
    with pytest.raises(InputError, match=r"not in the format of gsm8k.*answer"):
        load_raw("gsm8k", write_source("gsm8k/test.jsonl", [{"question": "Why?"}]), None)
