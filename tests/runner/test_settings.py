"""The further settings, and the named experiments that use them."""

import json
from pathlib import Path

import pytest

from lostconv_assets.conversation.settings.built_in import SETTINGS
from lostconv_assets.records import Shard
from tests.support.provider import Provider
from tests.support.sums import (
    adds_up,
    configure,
    forgets,
    helps,
    instruction,
    rows,
    run_arguments,
    write_sums,
)


@pytest.fixture
def models():
    with Provider(forgets) as tested, Provider(helps) as helper:
        configure(tested=tested, helper=helper)
        write_sums()
        yield tested, helper


def said(setting):
    sql = "select user_message from turns join conversations using (conversation_id)"
    sql += f" where setting = '{setting}'"
    return [message for (message,) in rows(f"{sql} order by instruction_id, repetition, turn")]


def test_snowball_repeats_earlier_turns_and_shuffle_concat_keeps_the_goal_first(lostconv, models):
    lostconv(*run_arguments("--setting", "snowball", "--setting", "shuffle-concat", "--limit", 1, runs=8))

    assert said("snowball")[2].splitlines()[1:] == [
        "- how many apples do I have?",
        "- I have 10 red apples",
        "",
        "Also: I have 200 green apples",
    ]
    shuffled = said("shuffle-concat")
    assert all(text.index("how many") < min(text.index("red"), text.index("green")) for text in shuffled)
    assert {text.index("red") < text.index("green") for text in shuffled} == {True, False}


def test_recap_pays_for_one_turn_and_nothing_where_sharded_was_solved(lostconv, models):
    tested, helper = models

    def solves_the_first(request):
        last = request.messages[-1]["content"]
        if "everything again" in last:
            return "It could be 5, or perhaps 212."
        return "It could be 5, or perhaps 210." if "10 red" in last else "It could be 1, or perhaps 2."

    tested.respond = solves_the_first
    lostconv(*run_arguments("--setting", "sharded", "--labeller", "helper"))
    paid = len(tested.requests), len(helper.requests)

    assert lostconv(*run_arguments("--setting", "recap", "--labeller", "helper")).code == 0

    assert (len(tested.requests), len(helper.requests)) == (paid[0] + 1, paid[1] + 1)
    assert rows("select setting, instruction_id, n_turns, score from conversations order by all") == [
        ("recap", "sum-0", 2, 100),
        ("recap", "sum-1", 4, 100),
        ("sharded", "sum-0", 2, 100),
        ("sharded", "sum-1", 3, 0),
    ]


def test_playing_on_scores_the_last_attempt(lostconv, models):
    models[0].respond = lambda request: (
        "The answer is 210." if len(request.messages) == 2 else "The answer is 1."
    )
    arguments = run_arguments("--setting", "sharded", "--limit", 1)

    lostconv(*arguments)
    lostconv(*arguments, "--play-on")

    assert rows("select n_turns, score, best_score from conversations order by 1") == [
        (1, 100, 100),
        (3, 0, 100),
    ]


@pytest.mark.parametrize("n", range(2, 8))
def test_merging_keeps_the_goal_alone_and_every_fact_in_order(n):
    merged = SETTINGS[f"sharded-{n}"].shards([Shard(shard_id=each, text=str(each)) for each in range(1, 9)])

    sizes = [len(shard.text.split()) for shard in merged]
    assert (len(merged), sizes[0]) == (n, 1)
    assert max(sizes[1:]) - min(sizes[1:]) <= 1
    assert " ".join(shard.text for shard in merged).split() == list("12345678")


def test_the_gradual_experiment_takes_the_eight_shard_instructions(lostconv, models):
    models[0].respond = adds_up
    long = instruction(1)
    long["shards"][1:1] = [{"shard_id": 10 + n, "shard": f"it is a {'very ' * n}fine day"} for n in range(5)]
    Path("sums.json").write_text(json.dumps([instruction(0), long]))

    assert lostconv(*run_arguments("--experiment", "gradual")).code == 0

    assert rows("select instruction_id, n_turns from conversations order by 2") == [
        ("sum-1", n) for n in range(1, 9)
    ]


def test_the_temperature_experiment_runs_nine_arms_that_share_their_single_turns(lostconv, models):
    tested, helper = models
    arguments = run_arguments(
        "--experiment", "temperature", "--task", "math", "--limit", 1, "--user", "helper"
    )

    result = lostconv(*arguments)

    assert "tested (temperature 0.5, user_temperature 0.0) on" in result.out
    assert rows("select setting, count(*) from conditions group by 1 order by 1") == [
        ("concat", 3),
        ("full", 3),
        ("sharded", 9),
    ]
    assert rows("select count(full_performance) from leaderboard") == [(9,)]
    assert len(tested.requests) == 3 * 2 + 9 * 3
    assert {request.body["temperature"] for request in helper.requests} == {0, 0.5, 1}


@pytest.mark.parametrize(
    ("name", "n_tasks", "n_conditions"),
    [("paper", 6, 18), ("recap-snowball", 4, 20), ("system-hint", 4, 8), ("translation", 1, 3)],
)
def test_a_named_experiment_runs_end_to_end(lostconv, models, name, n_tasks, n_conditions):
    tested, helper = models
    tested.respond = adds_up
    helper.respond = lambda request: '{"coverage": "none"}' if "Insight:" in str(request.messages) else "?"
    # The paper's roles go by these names, which a user can point anywhere.
    configure(**{"tested": tested, '"gpt-4o-mini"': helper, '"gpt-4o"': helper})
    config = Path("lostconv.toml")
    config.write_text(config.read_text().replace('/"gpt-4o-mini"', "/small").replace('/"gpt-4o"', "/large"))

    assert lostconv(*run_arguments("--experiment", name, "--limit", 1, instructions="starter")).code == 0

    assert rows("select count(distinct task), count(*) from metrics where n_completed = 1") == [
        (n_tasks, n_conditions)
    ]
    hinted = ["over several messages" in request.messages[0]["content"] for request in tested.requests]
    assert any(hinted) == (name == "system-hint")
    roles = rows("select distinct role, model from llm_calls where role <> 'assistant' order by 1")
    paper = [("judge", "gpt-4o"), ("labeller", "gpt-4o-mini"), ("user", "gpt-4o-mini")]
    assert roles == (paper if name == "paper" else [])
