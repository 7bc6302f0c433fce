"""Scripted users, partial credit and judges, through real runs."""

import json
from pathlib import Path

import pytest

from tests.support.provider import Provider
from tests.support.sums import configure, helps, rows, run_arguments

SUMMARY = run_arguments("--task", "summary", "--setting", "sharded", "--limit", 1, instructions="starter")


def test_a_broken_judge_fails_the_conversation_and_the_next_run_asks_again(lostconv):
    def summarize(request):
        return f"- Draft {len(request.messages)} of the summary. [1]"

    with Provider(summarize) as tested, Provider(lambda request: '{"coverage": "fu') as judge:
        configure(tested=tested, judge=judge)

        assert lostconv(*SUMMARY, "--judge", "judge").code == 1
        assert rows("select status, score from conversations") == [("failed", None)]

        judge.respond = lambda request: '{"coverage": "none", "bullet": null}'
        judged = lostconv(*SUMMARY, "--judge", "judge")
        assert judged.code == 0
        assert "summary is judged by hosted_vllm/judge" in judged.out
        assert rows("select turn, score from attempts order by 1") == [(1, None), (2, None), (3, 0)]

        assert "lexical approximation" in lostconv(*SUMMARY).out

    assert len(tested.requests) == 3
    assert rows("select judge from metrics order by 1") == [("hosted_vllm/judge",), ("lexical",)]


def test_a_scripted_task_ignores_the_helper_and_keeps_its_last_and_best_attempts(lostconv):
    english = "Anna lives in Berlin. She has a small dog."
    shards = ["Anna wohnt in Berlin.", "Sie hat einen kleinen Hund.", ""]
    record = {"task_id": "t", "task": "translation", "document_de": " ".join(shards), "document_en": english}
    Path("sums.json").write_text(json.dumps([record | {"shards": shards}]))
    replies = iter(["Anna lives in Berlin. She has a", "Could you say more?"])

    with Provider(lambda request: next(replies)) as tested, Provider(helps) as helper:
        configure(tested=tested, helper=helper)
        assert lostconv(*run_arguments("--setting", "sharded", "--helper", "helper")).code == 0

    assert helper.requests == []
    ((n_turns, score, best_score),) = rows("select n_turns, score, best_score from conversations")
    assert (n_turns, score) == (2, pytest.approx(0, abs=5))
    assert 50 < best_score < 100
    assert rows("select distinct label from turns") == [("answer_attempt",)]


def test_a_task_that_needs_a_judge_is_refused_without_one(lostconv):
    record = {"task_id": "r", "task": "rubric", "question": "Greet me.", "rubric": "It says hello."}
    Path("sums.json").write_text(json.dumps([record | {"shards": ["Write to me.", "Make it a greeting."]}]))
    with Provider(lambda request: "Hello") as tested:
        configure(tested=tested)
        result = lostconv(*run_arguments())

    assert (result.code, tested.requests) == (2, [])
    assert "--judge" in result.err


def test_the_whole_starter_set_runs_in_every_setting(lostconv):
    with Provider(lambda request: "I am not sure.") as tested:
        configure(tested=tested)
        assert lostconv(*run_arguments(instructions="starter")).code == 0

    assert rows("select count(*) from instructions where not is_valid or len(doubts) > 0") == [(0,)]
    assert rows("select count(distinct task), count(*), sum(n_failed + n_unfinished) from metrics") == [
        (7, 21, 0)
    ]
