"""A new scorer never calls the assistant for turns that are stored."""

import pytest

from lostconv_assets.records import Mark
from lostconv_assets.tasks.registry import task_classes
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
