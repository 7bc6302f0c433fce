"""A new scorer never calls the assistant for turns that are stored."""

import asyncio

import pytest

import lostconv as api
from lostconv_assets.records import Mark
from lostconv_assets.tasks.registry import task_classes
from tests.support.installed import install_example  # noqa: F401
from tests.support.provider import Provider
from tests.support.sums import configure, helps, rows, run_arguments, write_sums

SHARDED = run_arguments("--setting", "sharded")


@pytest.fixture
def stopped_at_turn_two(lostconv):
    answers = {1: 5, 2: 210, 3: 6}
    with Provider(lambda request: f"The answer is {answers[len(request.messages) // 2]}.") as provider:
        configure(tested=provider)
        write_sums(1)
        lostconv(*SHARDED)
        assert rows("select n_turns, score from conversations") == [(2, 100)]
        yield provider


def upgrade_scorer(monkeypatch, right_answer):
    math = task_classes()["math"]
    monkeypatch.setattr(math, "version", math.version + 1)
    monkeypatch.setattr(math, "reference_answer", lambda *_: right_answer)
    monkeypatch.setattr(math, "score", lambda _, __, answer: Mark(score=100 * (answer == right_answer)))


def test_a_stopping_answer_that_turns_wrong_is_played_on(lostconv, stopped_at_turn_two, monkeypatch):
    upgrade_scorer(monkeypatch, "6")

    assert lostconv(*SHARDED).code == 0

    assert len(stopped_at_turn_two.requests) == 3
    assert rows("select n_turns, score from conversations") == [(3, 100)]


def test_an_earlier_answer_that_turns_right_ends_it_there(lostconv, stopped_at_turn_two, monkeypatch):
    upgrade_scorer(monkeypatch, "5")

    assert lostconv(*SHARDED).code == 0

    assert len(stopped_at_turn_two.requests) == 2
    assert rows("select n_turns, score from conversations") == [(1, 100)]
    assert rows("select turn, is_counted from turns order by 1") == [(1, True), (2, False)]


@pytest.mark.parametrize(
    ("method", "odd", "more"), [("read", "Oddly, 210.", []), ("candidates", "Odd.", ["--labeller", "helper"])]
)
def test_a_reply_that_breaks_the_rules_fails_alone_and_is_kept(lostconv, monkeypatch, method, odd, more):
    math = task_classes()["math"]
    sound = getattr(math, method)
    replies = iter([odd, *["The answer is 210."] * 20])

    def broken(task, reply):
        return [][0] if reply == odd else sound(task, reply)

    with Provider(lambda _: next(replies)) as provider, Provider(helps) as helper:
        configure(tested=provider, helper=helper)
        write_sums(2)
        with monkeypatch.context() as patch:
            patch.setattr(math, method, broken)
            lostconv(*SHARDED, *more)
        assert rows("select status from conversations order by 1") == [("completed",), ("failed",)]
        assert "IndexError" in rows("select error from conversations where status = 'failed'")[0][0]

        assert lostconv(*SHARDED, *more).code == 0

        assert rows("select distinct status from conversations") == [("completed",)]
        assert len(provider.requests) == rows("select count(*) from turns")[0][0]


def test_a_notebook_regrades_and_the_estimate_counts_what_that_reopens(
    lostconv, stopped_at_turn_two, monkeypatch
):
    both = [*SHARDED, "--setting", "recap"]
    lostconv(*both)
    lostconv("baseline", "tested")
    upgrade_scorer(monkeypatch, "1")
    before = " ".join(lostconv(*both, "--dry-run").out.split())
    assert "yet to regrade 2 stored conversations" in before
    assert "0 conversations" not in before

    async def cell():
        with pytest.raises(api.InputError, match="absent"):
            api.compare("tested", "absent")

    asyncio.run(cell())

    assert rows("select end_reason from conversations") == [("rescored",)] * 2
    after = lostconv(*both, "--dry-run").out
    assert "2 conversations still to do" in after
    assert "In all: 2 calls" in after


def test_the_estimate_counts_a_reopened_conversation_that_outran_its_outline(
    lostconv,
    install_example,  # noqa: F811
    monkeypatch,
):
    install_example("typist", ('"".join(letters), shard.shard_id', '"Hm."'))
    with Provider(lambda request: "It is 210." if len(request.messages) == 8 else "Which?") as provider:
        configure(tested=provider)
        write_sums(1)
        arguments = [*SHARDED, "--user", "typist"]
        lostconv(*arguments)
        assert rows("select n_turns, score from conversations") == [(4, 100)]
        upgrade_scorer(monkeypatch, "1")
        lostconv("compare", "tested", "tested")
        assert "1 conversation still to do" in lostconv(*arguments, "--dry-run").out
