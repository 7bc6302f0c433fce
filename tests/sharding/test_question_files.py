import json
import re
from pathlib import Path

import pytest
from openpyxl import load_workbook

from lostconv_assets.reading import read_records
from lostconv_assets.sharding.raw.choices import LEAD_IN
from tests.support.provider import Provider
from tests.support.question_files import CASES, saved
from tests.support.sums import configure, is_user_call, rows, run_arguments

SHARD = ["--model", "sharder", "--out", "out.jsonl"]
OPTIONS = "A) shark\nB) dolphin\nC) squid\nD) eel"


def in_thirds(request):
    """Cuts between words, and keeps every word."""
    asked = request.messages[-1]["content"]
    if asked.endswith("Same facts?"):
        return "Yes."
    if "\n\nPieces:\n" in asked:
        return asked.rpartition("\n\nPieces:\n")[2]
    words = asked.split()
    thirds = (words[len(words) * part // 3 : len(words) * (part + 1) // 3] for part in range(3))
    return "\n".join(f"- {' '.join(third)}" for third in thirds if third)


def test_the_file_is_shown_as_understood_before_any_call(lostconv):
    with Provider(in_thirds) as sharder:
        configure(sharder=sharder)
        result = lostconv("shard", CASES / "shard_problem_column.jsonl", *SHARD, "--dry-run")
    assert (result.code, sharder.requests) == (0, [])
    for said in ("problem (as question)", "Columns ignored: solution", r"answer: \frac{9}{4}", "--task math"):
        assert said in result.err


def test_the_options_reach_the_assistant_in_every_setting_whatever_the_user_says(lostconv):
    def careless_user(request):
        if not is_user_call(request):
            return json.dumps({"label": "clarification", "candidate": None})
        chosen = int(request.messages[-1]["content"].rsplit(" ", 1)[1])
        return json.dumps(
            {"shard_id": chosen, "message": "an animal, maybe a shark, that lives and breathes"}
        )

    def needs_the_options(request):
        said = "\n".join(each["content"] for each in request.messages if each["role"] == "user")
        return "Answer: B" if OPTIONS in said else "What are the options?"

    settings = ["full", "concat", "shuffle-concat", "sharded", "sharded-2", "snowball", "shuffled"]
    with (
        Provider(in_thirds) as sharder,
        Provider(needs_the_options) as tested,
        Provider(careless_user) as user,
    ):
        configure(sharder=sharder, tested=tested, user=user)
        assert lostconv("shard", CASES / "shard_choices_dropped.jsonl", *SHARD).code == 0
        flags = [word for setting in settings for word in ("--setting", setting)]
        result = lostconv(*run_arguments(*flags, "--user", "user", instructions="out.jsonl"))
    assert result.code == 0, result.err
    assert user.requests
    assert not any("dolphin" in str(request.messages) for request in sharder.requests)
    assert dict(rows("select setting, performance from metrics")) == dict.fromkeys(settings, 100)


def test_options_that_the_model_drops_from_the_question_come_back(lostconv):
    def forgetful(request):
        return (
            re.sub(r"[A-D]\) \w+", "", in_thirds(request))
            if "Pieces:" in str(request.body)
            else in_thirds(request)
        )

    question = f"Which of these animals is a mammal that lives in the sea and breathes air?\n{OPTIONS}"
    path = saved([{"question": question, "answer": "B"}])
    with Provider(forgetful) as sharder, Provider(in_thirds) as faithful:
        configure(sharder=sharder, faithful=faithful)
        assert lostconv("shard", path, *SHARD, "--min-shards", 2).code == 0
        assert lostconv("shard", path, "--model", "faithful", "--out", "faithful.jsonl").code == 0
    assert read_records(Path("out.jsonl"))[0]["shards"][-1]["shard"].endswith(OPTIONS)
    assert LEAD_IN not in Path("faithful.jsonl").read_text()


def test_a_review_in_a_workbook_keeps_the_options(lostconv):
    def reviewed(**cells):
        book = load_workbook("sheet.xlsx")
        for cell, value in cells.items():
            book.active[cell] = value
        book.save("sheet.xlsx")
        assert lostconv(*command).code == 0
        return read_records(Path("out.jsonl"))[0]["shards"]

    command = ["shard", CASES / "shard_choices_dropped.jsonl", *SHARD, "--review", "sheet.xlsx"]
    with Provider(in_thirds) as sharder:
        configure(sharder=sharder)
        assert lostconv(*command).code == 0
        written = read_records(Path("out.jsonl"))[0]["shards"]
        assert reviewed(B2="accept") == written
        first, *_, last = reviewed(H2="Which animal is it?", K2=None)
    assert (first["shard"], last) == ("Which animal is it?", written[-1])


def words(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "task", "needed"),
    [
        ("mmlu_stem.jsonl", "exact", ["question", "choices"]),
        ("svamp.jsonl", "math", ["Body", "Question"]),
        ("aime24.jsonl", "math", ["problem"]),
        ("math500.jsonl.gz", "math", ["problem"]),
    ],
)
def test_public_question_files_give_instructions_with_all_that_is_needed(
    lostconv, shared_data, name, task, needed
):
    path = shared_data / "questions" / name
    with Provider(in_thirds) as sharder:
        configure(sharder=sharder)
        result = lostconv("shard", path, *SHARD, "--task", task, "--limit", 30, "--min-shards", 2)
    assert "Kept 30 of 30" in result.out, result.out + result.err
    for row, record in zip(read_records(path), read_records(Path("out.jsonl")), strict=False):
        texts = [text for key in needed for text in (row[key] if key == "choices" else [row[key]])]
        assert all(text.strip() in record["question"] for text in texts)
        assert words(" ".join(texts)) <= words(" ".join(shard["shard"] for shard in record["shards"]))
        if "choices" in row:
            assert f"\n{record['answer']}) {row['choices'][row['answer']]}" in record["shards"][-1]["shard"]
        else:
            assert record["answer"] == row.get("answer", row.get("Answer"))
