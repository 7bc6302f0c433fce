"""A night keeps to its budget, also across kills and when several models are due."""

import signal
import subprocess
import sys

import pytest

from tests.regression.nights.watching import PRICED, bare_night, configure, pin
from tests.support.provider import Stall
from tests.support.stored_results import published
from tests.support.sums import adds_up, rows


@pytest.mark.slow
def test_one_budget_covers_the_night_and_unfinished_work_goes_first(lostconv, provider, webhook, home):
    configure(provider, "budget = 0.5\nmax_new_models = 1", PRICED)
    pin(lostconv, 10)
    provider.models, since = ["first"], len(provider.requests)
    before = rows("select sum(cost_usd) from llm_calls")[0][0]

    done, cut_short = bare_night(1)
    assert [(each.model, each.verdict) for each in (done, cut_short)] == [
        ("bot", "undecided"),
        ("lab:first", "no verdict"),
    ]
    assert "The budget of $0.50 does not cover" in webhook.texts[0]
    spent = done.cost_usd + cut_short.cost_usd
    assert spent == pytest.approx(published(home, "select sum(cost_usd) from llm_calls")[0][0] - before)
    assert 0.48 < spent <= 0.5
    n_calls = len(provider.requests)
    bare_night(1)
    assert (len(provider.requests), len(webhook.texts)) == (n_calls, 1)

    provider.models.append("second")
    finished, *_ = bare_night(2, budget=5)
    assert provider.models_called(n_calls) == ["first", "bot", "second"]
    assert (finished.snapshot, finished.verdict) == ("nightly-2026-03-01", "undecided")
    assert len(provider.requests) - since == 4 * (10 * 2 * 3)


@pytest.mark.slow
def test_a_killed_night_still_counts_against_the_budget(lostconv, provider, webhook):
    configure(provider, "budget = 0.2", PRICED + "concurrency = 1\n")
    pin(lostconv, 10)
    since = len(provider.requests)

    def kills_midway(request):
        if len(provider.requests) - since < 20:
            return adds_up(request)
        process.kill()
        return Stall()

    provider.respond = kills_midway
    process = subprocess.Popen([sys.executable, "-m", "lostconv_assets", "nightly", "--date", "2026-03-01"])
    assert process.wait(240) == -signal.SIGKILL
    provider.respond = adds_up
    (check,) = bare_night(1)
    assert 0.18 < check.cost_usd + check.doubtful_usd <= 0.2
    assert check.doubtful_usd == pytest.approx(0.01)  # the call that was in flight
    assert (check.verdict, check.difference.change) == ("no verdict", 0)
    assert check.smallest_detectable > 50


@pytest.mark.slow
def test_kills_with_calls_in_flight_cannot_take_a_night_past_its_budget(lostconv, provider, webhook):
    configure(provider, "budget = 0.1", PRICED + "concurrency = 4\n")
    pin(lostconv, 10)
    since = len(provider.requests)

    def bills_in_full_and_kills(request):
        if len(provider.requests) - since in (4, 8, 10):
            process.kill()
        return Stall()

    provider.respond = bills_in_full_and_kills
    for _ in range(3):
        command = [sys.executable, "-m", "lostconv_assets", "nightly", "--date", "2026-03-01"]
        process = subprocess.Popen(command)
        assert process.wait(240) == -signal.SIGKILL
    provider.respond = adds_up
    (check,) = bare_night(1)
    assert len(provider.requests) - since == 10  # at $0.01 each
    assert (check.verdict, check.cost_usd, check.doubtful_usd) == ("no verdict", 0, pytest.approx(0.1))
    assert "budget" in check.reason
    assert bare_night(2)[0].cost_usd > 0


def test_models_that_never_began_wait_behind_the_moving_one_and_keep_to_the_cap(lostconv, provider, webhook):
    configure(provider, "max_new_models = 1", PRICED)
    pin(lostconv, 3)
    provider.models = ["third", "second", "first"]
    for day in (1, 2):
        broke = bare_night(day, budget=0)
    assert [each.model for each in broke] == ["bot", "lab:first", "lab:second"]
    assert {each.smallest_detectable for each in broke} == {None}

    since = len(provider.requests)
    bare_night(3)
    bare_night(3)
    assert provider.models_called(since) == ["bot", "first"]
    since = len(provider.requests)
    bare_night(4)
    assert provider.models_called(since) == ["bot", "second"]
