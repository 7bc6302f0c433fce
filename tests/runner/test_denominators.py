"""What is the model's result is scored once; what is not has no score and goes on."""

import itertools
from pathlib import Path

import pytest

from tests.support.provider import Completion, Provider, Status
from tests.support.sums import adds_up, configure, facts, helps, rows, run_arguments, write_sums

TOO_LONG = Status(400, "This model's maximum context length is 10 tokens. However, you requested 99 tokens.")
DOLLAR_A_THOUSAND = "input_usd_per_million = 1000\noutput_usd_per_million = 1000"


@pytest.fixture
def provider():
    with Provider(adds_up) as provider:
        configure(tested=provider)
        write_sums()
        yield provider


def test_provider_errors_are_counted_beside_the_figure_and_tried_again(lostconv, provider):
    write_sums(1)
    replies = itertools.chain(["The answer is 210."] * 4, ["The answer is 3."], itertools.repeat(Status(500)))
    provider.respond = lambda request: next(replies)
    arguments = run_arguments("--setting", "full", runs=10)

    assert lostconv(*arguments).code == 1
    assert rows("select performance, n_failed, n_unfinished from metrics") == [(80, 5, 0)]

    provider.respond = adds_up
    assert lostconv(*arguments).code == 0
    assert rows("select performance, n_failed from metrics") == [(90, 0)]


@pytest.mark.parametrize(
    ("refusal", "end_reason"),
    [(TOO_LONG, "context_overflow"), (Completion("", "content_filter"), "content_filter")],
)
def test_a_refusal_midway_is_the_models_result(lostconv, provider, refusal, end_reason):
    provider.respond = lambda request: refusal if facts(request) else "The answer is 1."
    arguments = run_arguments("--setting", "sharded")

    assert lostconv(*arguments).code == 0
    assert rows("select distinct status, end_reason, n_turns, score from conversations") == [
        ("completed", end_reason, 2, 0)
    ]
    lostconv(*arguments)
    assert len(provider.requests) == 4


@pytest.mark.parametrize("thought", ["<think>The answer is 210.", "\n<think>The answer is 210.</think>"])
def test_an_answer_inside_thinking_is_no_attempt(lostconv, provider, thought):
    provider.respond = lambda request: Completion(thought, "length") if 10 in facts(request) else "Hm."

    result = lostconv(*run_arguments("--setting", "full", "--limit", 2))

    assert rows("select label from turns where finish_reason = 'length'") == [("missing",)]
    assert rows("select status, score from conversations") == [("completed", 0)] * 2
    assert "cut off" in result.out


def test_an_instruction_that_the_model_cannot_take_in_is_named_and_not_scored(lostconv, provider):
    provider.respond = lambda request: (
        TOO_LONG if "11 red apples and" in str(request.messages) else adds_up(request)
    )

    result = lostconv(*run_arguments())

    assert "do not fit the model: sum-1" in result.err
    assert rows("select distinct performance, n_skipped from metrics") == [(100, 1)]


def test_a_task_that_cannot_fit_a_known_context_is_skipped_unpaid(lostconv, provider):
    configure("context_tokens = 5", tested=provider)

    result = lostconv(*run_arguments())

    assert result.code == 1
    assert "Skipping math for tested" in result.err
    assert provider.requests == []


@pytest.mark.slow
def test_the_default_budget_binds_and_the_next_run_goes_on(lostconv, provider):
    configure(DOLLAR_A_THOUSAND, tested=provider)
    arguments = run_arguments("--max-tokens", 20, runs=20)

    result = lostconv(*arguments)

    assert result.code == 1
    assert "--budget" in result.err
    assert 4 < rows("select sum(cost_usd) from llm_calls")[0][0] <= 5
    assert rows("select status, count(score) > 0 from conversations group by 1 order by 1") == [
        ("completed", True),
        ("unfinished", False),
    ]
    assert lostconv(*arguments, "--budget", 100).code == 0
    assert len(provider.requests) == 20 * 2 * 5


def test_a_label_that_cannot_change_a_score_does_not_hold_it_back(lostconv, provider):
    provider.respond = lambda request: "It could be 1, or perhaps 2."
    with Provider(lambda request: Status(401, "Incorrect API key provided")) as helper:
        configure(tested=provider, helper=helper)
        arguments = run_arguments("--setting", "sharded", "--labeller", "helper")

        result = lostconv(*arguments)
        assert result.code == 1
        assert "6 replies have no label yet" in result.err
        assert rows("select distinct status, score from conversations") == [("completed", 0)]

        helper.respond = helps
        assert lostconv(*arguments).code == 0
    assert rows("select count(label) from turns") == [(6,)]


def test_a_prompt_that_does_not_fit_leaves_other_prompts_results_alone(lostconv, provider):
    lostconv(*run_arguments("--setting", "full"))
    Path("long/math").mkdir(parents=True)
    Path("long/math/system.md").write_text("Far too long.")
    provider.respond = lambda request: TOO_LONG

    assert lostconv(*run_arguments("--setting", "full", "--prompts", "long")).code == 1

    assert rows("select performance, n_skipped from metrics order by 2") == [(100, 0), (None, 2)]
