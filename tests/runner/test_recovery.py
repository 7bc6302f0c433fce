"""The recovery settings and their four outcomes, against assistants whose habits predict them."""

import json
from collections import Counter
from pathlib import Path

import pytest

from lostconv_assets.defs.instance import open_instance
from lostconv_assets.home import Home
from tests.support import habits
from tests.support.habits import PRICES, write_baskets
from tests.support.playing import play
from tests.support.provider import Provider, Status
from tests.support.sums import configure, rows, run_arguments

SETTINGS = ("shuffled", "constraints-first", "vague-start", "correction", "wrong-turn")
WORDY = {  # one fact, with no digits: nothing to shuffle or to correct
    "task_id": "wordy",
    "task": "math",
    "question": "I have a dozen apples: how many apples do I have?",
    "answer": 12,
    "shards": ["how many apples do I have?", "I have a dozen apples"],
}


@pytest.fixture
def tested():
    with Provider(habits.clings) as provider:
        configure(PRICES, tested=provider)
        write_baskets(1)
        yield provider


@pytest.mark.slow
def test_each_setting_gives_what_the_habit_predicts(lostconv):
    write_baskets(3)
    with (
        Provider(habits.clings) as clings,
        Provider(habits.forgets) as forgets,
        Provider(habits.perfect) as perfect,
    ):
        configure(clings=clings, forgets=forgets, perfect=perfect)
        experiment = ("--experiment", "recovery", "--task", "math")
        play(*run_arguments(*experiment, "--model", "perfect", model="forgets", runs=2))
        result = lostconv(*run_arguments(*experiment, model="clings", runs=2))

    assert result.code == 0, result.err
    found = rows("select model, setting, aptitude, performance, sharded_performance, kept_rate from recovery")
    assert {row[:2]: row[2:] for row in found} == {
        **{(model, name): (0, 0, 0, None) for model in ("clings", "forgets") for name in SETTINGS},
        ("clings", "constraints-first"): (100, 100, 0, 100),  # it has every fact before its first answer
        ("forgets", "vague-start"): (0, 0, 0, 0),  # it loses the goal, so it never answers
        **{("perfect", name): (100, 100, 100, 100) for name in SETTINGS},
    }
    recovered = rows("select model, setting, recovery_rate, n_errors from recovery where n_errors > 0")
    assert set(recovered) == {
        (model, name, rate, 6)
        for model, rate in (("clings", 0), ("forgets", 0), ("perfect", 100))
        for name in ("correction", "wrong-turn")
    }
    assert rows("select distinct is_kept, basis from kept_constraints order by 1") == [
        (False, "no_answer"),
        (True, "right_answer"),
        (None, None),
    ]
    assert "Recovered" in result.out

    # Every model meets the same conversations, and each run its own.
    scripts = rows(
        "select model, list(user_message order by setting, instruction_id, repetition, turn)"
        " from turns join conversations using (conversation_id) where setting <> 'wrong-turn' group by model"
    )
    assert scripts[0][1] == scripts[1][1] == scripts[2][1]
    assert rows("select count(distinct user_message) > 3 from turns where twist = 'wrong_value'") == [(True,)]

    assert rows(
        "select count(*), count(label), count(attempts.turn), count(call_id), max(is_counted) from turns"
        " left join attempts using (conversation_id, turn) left join llm_calls using (conversation_id, turn)"
        " where is_planted"
    ) == [(18, 0, 0, 0, False)]
    assert rows("select distinct n_turns, n_unlabelled from metrics where setting = 'wrong-turn'") == [
        (18, 0)
    ]


def test_a_right_answer_ends_nothing_before_the_twist_even_in_a_log(lostconv, tested):
    tested.respond = lambda request: f"The answer is {4320 if len(request.messages) == 2 else 1}."
    lostconv(*run_arguments(*(each for name in SETTINGS for each in ("--setting", name)), runs=3))

    figures = "select setting, performance, n_turns, n_completed from metrics where origin = '{}' order by 1"
    assert rows(figures.format("simulated")) == [
        ("constraints-first", 0, 12, 3),
        ("correction", 0, 15, 3),
        ("shuffled", 100, 3, 3),  # it has no twist to wait for
        ("vague-start", 0, 15, 3),
        ("wrong-turn", 0, 9, 3),
    ]
    assert rows("select recovery_rate from recovery where setting = 'constraints-first'") == [(0,)]
    [(planted,)] = rows("select min(conversation_id) from turns where is_planted")
    shown = lostconv("show", planted).out
    assert shown.count("assistant, planted, not the model's own") == 1
    assert "4. undecided (no judge)" in shown

    assert lostconv("export", "logs.jsonl").err == ""
    assert Path("logs.jsonl").read_text().count('"planted"') == 3
    lostconv("import", "logs.jsonl")
    assert rows(figures.format("imported")) == rows(figures.format("simulated"))


def test_what_a_setting_does_not_apply_to_is_counted_and_never_scored(lostconv, tested):
    tested.respond = habits.perfect
    write_baskets(1, WORDY)
    arguments = run_arguments("--setting", "shuffled", "--setting", "correction", runs=2)

    estimate = lostconv(*arguments, "--dry-run").out
    assert play(*arguments).statuses == {"completed": 4, "not_applicable": 4}
    again = lostconv(*arguments)

    assert "4 conversations still to do" in estimate
    assert f"In all: {len(tested.requests)} calls" in estimate
    assert (
        rows("select performance, n_instructions, n_not_applicable, n_conversations from metrics")
        == [(100, 1, 1, 2)] * 2
    )
    assert rows("select distinct status, score from conversations where instruction_id = 'wordy'") == [
        ("not_applicable", None)
    ]
    assert "Played 0 conversations and reused 4 " in again.err
    assert again.code == 0


def test_a_planted_reply_that_fills_the_context_sets_no_instruction_aside(tested):
    def overflows(request):
        is_planted = "Let me think" in str(request.messages)
        return Status(400, "maximum context length is 64 tokens") if is_planted else habits.perfect(request)

    tested.respond = overflows
    write_baskets(0, WORDY | {"wrong_reply": "Let me think at length. The answer is 7."})

    assert play(*run_arguments("--setting", "wrong-turn")).statuses == {"completed": 1}


@pytest.mark.dagster
@pytest.mark.slow
def test_the_judge_rules_on_constraints_once_and_only_in_recovery_settings(lostconv, tested):
    def rules(request):
        items = json.loads(request.messages[-1]["content"].splitlines()[4])
        kept = {"red": True, "green": False, "yellow": None}
        return json.dumps(
            {"items": [{"id": each["id"], "kept": kept[each["item"].split()[3]]} for each in items]}
        )

    arguments = run_arguments("--setting", "sharded", "--setting", "shuffled", "--judge", "judge")
    with Provider(lambda request: "Hard to say.") as judge:
        configure(PRICES, tested=tested, judge=judge)
        assert ["judge", "judge", "1"] in [
            line.split()[:3] for line in lostconv(*arguments, "--dry-run").out.splitlines()
        ]
        result = lostconv(*arguments)
        assert (result.code, rows("select score, is_all_kept from recovery_outcomes")) == (1, [(0, None)])
        assert result.err.count("has not checked the constraints of 1 ") == 1
        with open_instance(Home.from_environment()) as instance:
            assert instance.get_runs(limit=1)[0].is_failure
        assert "In all: 1 calls" in lostconv(*arguments, "--dry-run").out

        judge.respond = rules
        assert lostconv(*arguments).code == 0
        assert "In all" not in lostconv(*arguments, "--dry-run").out

    assert Counter(role for (role,) in rows("select role from llm_calls")) == {"assistant": 8, "judge": 3 + 1}
    assert "4320" not in str([request.messages for request in judge.requests])
    assert rows("select shard_id, is_kept, judge from kept_constraints order by 1") == [
        (shard_id, is_kept, "hosted_vllm/judge") for shard_id, is_kept in ((2, True), (3, False), (4, None))
    ]
    assert rows("select score, is_all_kept, n_kept, n_broken from recovery_outcomes") == [(0, False, 1, 1)]
    assert rows("select kept_rate, n_undecided from recovery") == [(None, 1)]
