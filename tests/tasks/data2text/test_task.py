import io
import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.agreement.data2text import measure
from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.tasks.data2text import source
from lostconv_assets.tasks.data2text.archive import ARCHIVE, fetch_dev_file
from lostconv_assets.tasks.data2text.task import Data2TextTask
from lostconv_assets.tasks.sources import SourceAbsent
from tests.support.file_server import serving
from tests.support.scripted import instruction_of, make, starter_record, validated

STARTER = starter_record("data2text")
RECORD = STARTER | {"task_id": "sharded-totto_-7", "original_task_id": -7, "raw_table": [[{"value": "2020"}]]}
ROW = {
    "example_id": -7,
    "table": RECORD["raw_table"],
    "sentence_annotations": [{"final_sentence": each} for each in RECORD["references"]],
}


def mismatch(record, content=None):
    path = Path("sources/totto/dev_sample.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content or f"\ufeff{json.dumps(ROW)}\r\n\r\n", encoding="utf-8")
    return make(Data2TextTask).source_mismatch(instruction_of(record))


@pytest.mark.slow
def test_the_released_instructions_are_valid_and_full_holds_what_their_shards_do(shared_data):
    task = make(Data2TextTask, shared_data / "sources")
    validation = validated(task, shared_data / "sharded/data2text.json")
    assert [row.problems for row in validation.rows] == [{}] * 44
    assert ["only a sample" in warning for warning in validation.warnings] == [True]
    assert source.TOTTO.count_rows(task.sources) == 5
    for instruction in (row.instruction for row in validation.rows):
        fields, full = instruction.fields, task.full_message(instruction)
        sharded = "\n".join(task.shard_message(instruction, shard) for shard in instruction.shards)
        facts = [fields["table_highlighted_html"], fields["fewshot_descriptions"], "30 words"]
        assert all(fact in full and fact in sharded for fact in [*facts, *fields["metadata"].values()])
        assert {task.score(instruction, each).score for each in fields["references"]} == {100}


def test_scores_are_those_in_the_logs(shared_data):
    for result in measure(shared_data):
        assert result.n_agreeing == result.n_compared > 100


@pytest.mark.parametrize(
    "change", [{"references": []}, {"references": [" "]}, {"table_highlighted_html": None}]
)
def test_a_missing_field_is_named(change):
    (problem,) = make(Data2TextTask).field_problems(instruction_of(STARTER | change))
    assert next(iter(change)) in problem


def test_the_cross_check_compares_references_and_table():
    assert mismatch(RECORD) is mismatch(RECORD | {"original_task_id": "-7"}) is None
    assert "references differ" in mismatch(RECORD | {"references": ["Lena Ortiz won."]})
    assert "table differs" in mismatch(RECORD | {"raw_table": [[{"value": "2021"}]]})


def test_only_the_whole_dev_set_can_show_that_an_example_is_unknown():
    unknown = RECORD | {"original_task_id": -8}
    with pytest.raises(SourceAbsent, match="only a sample"):
        mismatch(unknown)
    whole = "\n".join(json.dumps(ROW | {"example_id": number}) for number in range(source.N_DEV_ROWS))
    assert "no example -8" in mismatch(unknown, whole)


def test_a_missing_or_damaged_dev_file_skips_the_check():
    with pytest.raises(SourceAbsent, match="LOSTCONV_FETCH_TOTTO=1"):
        make(Data2TextTask).source_mismatch(instruction_of(RECORD))
    with pytest.raises(SourceAbsent, match=r"dev_sample\.jsonl, line 2"):
        mismatch(RECORD, f"{json.dumps(ROW)}\n{{")


def test_a_users_own_instruction_needs_no_source():
    assert make(Data2TextTask).sources_needed(instruction_of(STARTER | {"original_task_id": 1})) == []


def zipped(*names):
    body = io.BytesIO()
    with ZipFile(body, "w") as archive:
        for name in names:
            archive.writestr(f"totto_data/{name}", json.dumps(ROW))
    return body.getvalue()


def test_the_zip_is_fetched_only_when_asked_for_and_only_once(monkeypatch):
    folder = Path("sources/totto")
    monkeypatch.delenv("LOSTCONV_FETCH_TOTTO", raising=False)
    with serving(zipped("totto_train_data.jsonl", "totto_dev_data.jsonl")) as server:
        archive = replace(ARCHIVE, url=server.url)
        fetch_dev_file(folder, archive)
        assert server.ranges == []
        monkeypatch.setenv("LOSTCONV_FETCH_TOTTO", "1")
        fetch_dev_file(folder, archive)
        fetch_dev_file(folder, archive)
    assert len(server.ranges) == 1
    assert [path.name for path in folder.glob("[!.]*")] == ["totto_dev_data.jsonl"]
    assert make(Data2TextTask).source_mismatch(instruction_of(RECORD)) is None


@pytest.mark.parametrize("body", [b"<html>", zipped("totto_train_data.jsonl")], ids=["no zip", "no dev file"])
def test_a_wrong_download_is_not_kept(monkeypatch, body):
    monkeypatch.setenv("LOSTCONV_FETCH_TOTTO", "1")
    with serving(body) as server, pytest.raises(DownloadFailed, match=r"Unpack totto_dev_data\.jsonl"):
        fetch_dev_file(Path("totto"), replace(ARCHIVE, url=server.url))
    assert list(Path("totto").glob("[!.]*")) == []
