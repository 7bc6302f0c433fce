"""The estimate, the doctor, and the cap over all models and roles."""

import re
from pathlib import Path

import pytest

from tests.support.provider import Provider, Status
from tests.support.sums import configure, helps, is_user_call, rows, run_arguments, write_sums

PRICE = "input_usd_per_million = 100\noutput_usd_per_million = 100\n"


@pytest.fixture
def models():
    with Provider(lambda request: "It could be 1, or perhaps 2.") as tested, Provider(helps) as helper:
        configure(tested=tested, other=tested, helper=helper)
        config = Path("lostconv.toml")
        config.write_text(
            config.read_text().replace("retry_seconds", f"{PRICE}max_tokens = 50\nretry_seconds")
        )
        write_sums()
        yield tested, helper


def estimated_calls(printed):
    return {
        role: int(calls)
        for role, calls in re.findall(r"^ ?(assistant|user|labeller) +\S+ +(\d+) ", printed, re.M)
    }


def test_a_dry_run_counts_the_calls_that_a_run_then_makes(lostconv, models):
    arguments = run_arguments("--helper", "helper")

    dry = lostconv(*arguments, "--dry-run", "--budget", 0.01)
    assert (dry.code, models[0].requests, models[1].requests) == (0, [], [])
    assert "6 conversations still to do" in dry.out
    assert "budget of $0.0100 will not cover" in dry.out

    paid = lostconv(*arguments)
    made = dict(rows("select role, count(*) from llm_calls group by 1"))
    assert estimated_calls(dry.out) == estimated_calls(paid.err) == made
    assert "will not cover" not in paid.err

    assert "0 conversations still to do" in lostconv(*arguments, "--dry-run").out
    assert estimated_calls(lostconv(*arguments, "--dry-run", "--runs", 2).out) == made


def test_one_budget_caps_all_models_and_roles(lostconv, models):
    result = lostconv(*run_arguments("--model", "other", "--helper", "helper", "--budget", 0.8))

    assert result.code == 1
    assert 0.55 < rows("select sum(cost_usd) from llm_calls")[0][0] <= 0.8
    assert rows("select count(distinct model), count(distinct role) from llm_calls") == [(3, 3)]


def test_a_run_that_stops_early_leaves_whole_conversations(lostconv, models):
    models[0].respond = lambda request: "It could be 1, or perhaps 210."
    arguments = run_arguments("--helper", "helper", "--setting", "full", "--limit", 1, runs=50)

    assert lostconv(*arguments, "--budget", 1, "--concurrency", 1).code == 1

    played = "select count(*), count(score) from conversations where n_turns > 0"
    ((n_played, n_scored),) = rows(played)
    assert 5 < n_played <= n_scored + 2


def test_deciding_labels_give_the_same_scores_and_can_be_filled_in_later(lostconv, models):
    tested, helper = models
    tested.respond = lambda request: "It could be 1, or perhaps 210."
    arguments = run_arguments("--helper", "helper")
    scores = "select conversation_id, grading_id, score from conversations order by 1"

    assert lostconv(*arguments, "--labels", "deciding").code == 0
    deciding = rows(scores)
    assert {score for *_, score in deciding} == {0, 100}
    assert sum(not is_user_call(request) for request in helper.requests) == 3
    assert rows("select count(*), count(label) from turns") == [(8, 3)]

    assert lostconv(*arguments).code == 0
    assert rows(scores) == deciding
    assert sum(not is_user_call(request) for request in helper.requests) == 8
    assert rows("select count(label) from turns") == [(8,)]


def test_the_doctor_names_what_would_fail(lostconv, models):
    tested, helper = models
    arguments = ["doctor", "--model", "tested", "--instructions", "sums.json", "--helper", "helper"]

    assert lostconv(*arguments, "--no-calls").code == 0
    assert tested.requests == []
    healthy = lostconv(*arguments)
    assert healthy.code == 0
    assert "ok   tested as assistant: answered as test-model-v1; $100 in" in healthy.out
    assert "warn tested context: unknown" in healthy.out

    helper.respond = lambda request: Status(401, "Incorrect API key provided")
    tested.respond = lambda request: Status(400, "Unsupported parameter: 'temperature' is not supported.")
    broken = lostconv(*arguments, "--task", "actions")
    assert broken.code == 1
    for finding in ("FAIL data: There is no valid", "FAIL helper as user", "send_temperature = false"):
        assert finding in broken.out
