import csv
import json
import re
from pathlib import Path

import pytest

from lostconv_assets.definitions import defs
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.jobs import JOB_NAME
from lostconv_assets.sharding.raw import BENCHMARKS
from tests.support.provider import Completion, Provider, Status
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums

QUESTIONS = {
    "kept": "I have 11 red apples. I have 20 green apples. Count the green ones too. How many are there?",
    "vague": "I have 12 red apples. I have 19 green apples. Count the green ones too. How many are there?",
    "short": "How many are 31 red apples?",
}
SHARD = ["shard", "own.jsonl", "--model", "sharder", "--out", "out.jsonl"]


def listed(items):
    return "\n".join(f"- {' '.join(item.split())}" for item in items)


def splitter(cut):
    def respond(request):
        asked = request.messages[-1]["content"]
        if asked.endswith("Same facts?"):
            return "Yes."
        if "\n\nPieces:\n" in asked:
            pieces = asked.rpartition("\n\nPieces:\n")[2]
            # The slip that only the gate can catch, since it loses no number.
            return pieces.replace("- Count the green ones too", "") if "12 red" in asked else pieces
        return listed(cut(asked))

    return respond


by_sentence = splitter(lambda text: text.split(". "))


def in_thirds(text):
    words = text.split()
    return [" ".join(words[len(words) * part // 3 : len(words) * (part + 1) // 3]) for part in range(3)]


def counts_what_it_is_told(request):
    asked = request.messages[-1]["content"]
    if "green ones too" in asked:
        return adds_up(request)
    return f"The answer is {re.search(r'([0-9]+) red', asked)[1]}."


def write_questions(*names):
    records = [
        {"task_id": name, "task": "math", "question": QUESTIONS[name], "answer": "#### 31"} for name in names
    ]
    Path("own.jsonl").write_text("\n".join(map(json.dumps, records)))


def written(name="out.jsonl"):
    return {record["task_id"]: record for record in map(json.loads, Path(name).read_text().splitlines())}


def read_sheet():
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit_sheet(*more_columns, **changes):
    sheet = read_sheet()
    with Path("sheet.csv").open("w", encoding="utf-16", newline="") as file:
        writer = csv.DictWriter(file, [*sheet[0], *more_columns], delimiter=";")
        writer.writeheader()
        writer.writerows(row | changes.get(row["task_id"], {}) for row in sheet)


@pytest.mark.slow
def test_each_benchmark_yields_instructions_that_run_accepts(lostconv, shared_data, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", str(shared_data / "sources"))
    names = [name for name in BENCHMARKS if (shared_data / "sources" / name).is_dir()]
    assert len(names) == 7
    with Provider(splitter(in_thirds)) as sharder, Provider(lambda request: "The answer is 4.") as tested:
        configure(sharder=sharder, tested=tested)
        for name in names:
            result = lostconv(
                "shard", name, "--model", "sharder", "--out", f"sets/{name}.jsonl", "--limit", 1
            )
            assert (name, result.code) == (name, 0), result.out + result.err
        result = lostconv(*run_arguments("--setting", "concat", instructions="sets"))
    assert result.code == 0, result.err
    assert rows("select count(*) from conversations where status = 'completed'") == [(7,)]


def test_the_gate_rejects_a_dropped_fact_and_a_person_mends_it(lostconv):
    write_questions("kept", "vague", "short")
    command = [*SHARD, "--verify", "tested", "--runs", 2, "--review", "sheet.csv"]
    with Provider(by_sentence) as sharder, Provider(counts_what_it_is_told) as tested:
        configure(sharder=sharder, tested=tested, other=sharder)
        dry = lostconv(*command, "--dry-run")
        assert "In all: 27 calls" in dry.out
        assert "Estimate for sharding by sharder:\n" in dry.out
        assert sharder.requests == tested.requests == []

        first = lostconv(*command)
        assert first.code == 0, first.err
        assert "1  rejected: concat_below_gate" in first.out
        assert "1  rejected: too_few_segments" in first.out
        [kept] = written().values()
        assert kept["shards"][0]["shard"] == "How many are there?"
        assert (kept["provenance"]["written_by"], kept["provenance"]["reason"]) == ("model", "verified")
        assert len(tested.requests) == 2 * 3 * 2
        assert rows("select count(*), count(conversation_id) from llm_calls where role = 'sharder'") == [
            (len(sharder.requests), 0)
        ]

        assert "Made 0 calls" in lostconv(*command).err

        mended = {"decision": "accept", "shard_4": "Count the green ones too."}
        edit_sheet(vague=mended, kept={"decision": "reject"})
        assert "Made 6 calls" in lostconv(*command).err
        assert list(written()) == ["vague"]

        Path("sheet.csv").unlink()
        assert lostconv("shard", "own.jsonl", "--model", "other", "--out", "again.jsonl").code == 0
    [again] = written("again.jsonl").values()
    assert again["shards"][-1]["shard"] == mended["shard_4"]
    assert (again["provenance"]["written_by"], again["provenance"]["reason"]) == (
        "person-accepted",
        "verified",
    )


def test_a_persons_work_outlasts_changes_to_the_source(lostconv):
    write_questions("kept", "vague")
    command = [*SHARD, "--review", "sheet.csv"]
    with Provider(by_sentence) as sharder:
        configure(sharder=sharder)
        assert lostconv(*command).code == 0
        mended = {"decision": "accept", "shard_1": "How many apples?", "My notes": "ask Bo"}
        edit_sheet("My notes", kept=mended, vague={"shard_4": "Count all."})
        source = Path("own.jsonl").read_text()
        Path("own.jsonl").write_text(source.replace("#### 31", "#### 32").replace("19 green", "18 green"))
        result = lostconv(*command)
    assert "Made 3 calls" in result.err  # for the changed question, not the changed answer
    assert "1 reviewed rows match no instruction" in result.err
    kept = written()["kept"]
    assert (kept["answer"], kept["shards"][0]["shard"]) == ("#### 32", "How many apples?")
    assert kept["provenance"]["sharded_by"] == "hosted_vllm/sharder"
    assert [(row["task_id"], row["My notes"], row["shard_4"]) for row in read_sheet()] == [
        ("kept", "ask Bo", "Count the green ones too"),
        ("vague", "", ""),
        ("vague", "", "Count all."),
    ]


def test_a_review_of_one_split_leaves_another_split_of_the_question_alone(lostconv):
    Path("other.json").write_text(Path(write_sums(1)).read_text().replace("how many apples do", "what do"))
    command = ["shard", "--instructions", "sums.json", "--review", "sheet.csv"]
    lostconv(*command)
    edit_sheet(**{"sum-0": {"decision": "accept"}})
    assert "Add --out" in lostconv(*command).err
    lostconv("shard", "--instructions", "other.json", "--review", "other.csv", "--out", "out.jsonl")
    [record] = written().values()
    assert (record["shards"][0]["shard"], record["provenance"]["reason"]) == ("what do I have?", "given")


def test_a_missing_judge_is_named_before_sharding_is_paid_for(lostconv):
    Path("own.jsonl").write_text(json.dumps({"question": QUESTIONS["kept"], "rubric": "Says 31."}))
    with Provider(by_sentence) as sharder:
        configure(sharder=sharder)
        result = lostconv(*SHARD, "--verify", "sharder")
    assert (result.code, sharder.requests) == (2, [])
    assert "--judge" in result.err


def test_a_cut_off_list_is_named_and_the_sharders_key_stays_with_it(lostconv, monkeypatch):
    write_questions("kept", "short")
    monkeypatch.setenv("SHARDER_KEY", "for-the-sharder")

    def respond(request):
        is_short = "31 red" in request.messages[-1]["content"]
        return Completion("- How many", "length") if is_short else by_sentence(request)

    with Provider(respond) as sharder, Provider(adds_up) as tested:
        configure(sharder=tested, tested=tested)
        endpoint = ["--api-base", sharder.url, "--api-key-env", "SHARDER_KEY"]
        result = lostconv(*SHARD, *endpoint, "--verify", "tested", "--runs", 1)
    assert "1  rejected: reply_cut_off" in result.out
    assert {each.headers["authorization"] for each in sharder.requests} == {"Bearer for-the-sharder"}
    assert ["for-the-sharder" in str(each.headers) for each in tested.requests] == [False] * 3


def test_a_fault_or_a_spent_budget_is_not_a_rejection(lostconv):
    write_questions("kept")
    with Provider(lambda request: Status(400)) as sharder:
        configure("input_usd_per_million = 1\noutput_usd_per_million = 1", sharder=sharder)
        failed, stopped = lostconv(*SHARD), lostconv(*SHARD, "--budget", 0)
        assert (failed.code, stopped.code) == (1, 1)
        assert "undecided: error" in failed.out
        assert "undecided: budget" in stopped.out
        assert not Path("out.jsonl").exists()
        sharder.respond = by_sentence
        assert lostconv(*SHARD).code == 0


@pytest.mark.dagster
@pytest.mark.slow
def test_a_run_warns_of_stored_rejections_and_verifies_nothing(lostconv, home):
    write_sums(1)

    def needs_prose(request):
        return "The answer is 1." if "\n- " in request.messages[-1]["content"] else adds_up(request)

    with Provider(needs_prose) as tested:
        configure(tested=tested)
        verified = lostconv("shard", "--instructions", "sums.json", "--verify", "tested", "--runs", 1)
        assert "rejected: concat_below_gate" in verified.out
        assert lostconv(*run_arguments("--setting", "full")).code == 0
    assert len(tested.requests) == 3
    with open_instance(home) as instance:
        events = [entry.dagster_event for entry in instance.all_logs(instance.get_runs(limit=1)[0].run_id)]
    checks = [e.event_specific_data for e in events if e and e.event_type_value == "ASSET_CHECK_EVALUATION"]
    assert [each.passed for each in checks if each.check_name == "no_row_failed_verification"] == [False]
    in_job = {key.to_user_string() for key in defs.resolve_job_def(JOB_NAME).asset_layer.selected_asset_keys}
    assert "verified_shards" not in in_job


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a source"),
        (["own.jsonl"], "--out"),
        (["own.jsonl", "--out", "out.jsonl"], "--model"),
        (["own.jsonl", "--out", "own.jsonl"], "different files"),
        (["--instructions", "starter"], "--verify"),
    ],
)
def test_bad_usage_is_named(lostconv, arguments, cause):
    write_questions("kept")
    result = lostconv("shard", *arguments)
    assert result.code == 2
    assert cause in result.err
