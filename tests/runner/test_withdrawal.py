"""What a stopped launch never began does not outlive the wish for it."""

import pytest

from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums

PRICED = "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\nconcurrency = 1"
UNFINISHED = """
    select setting, repetition, n_turns > 0 from conversations where status = 'unfinished'
    group by all order by all"""
SHARDED = ("--setting", "sharded")


@pytest.fixture
def provider():
    with Provider(adds_up) as provider:
        configure(PRICED, tested=provider)
        write_sums()
        yield provider


def test_a_smaller_launch_leaves_only_what_was_begun_and_can_be_pinned(lostconv, provider):
    assert lostconv(*run_arguments(*SHARDED, "--budget", 0.097, runs=9)).code == 1
    assert rows(UNFINISHED)[0] == ("sharded", 3, True)
    assert len(rows(UNFINISHED)) == 7
    assert "not a full evaluation" in lostconv("baseline", "tested").err
    n_calls = len(provider.requests)

    assert lostconv(*run_arguments(*SHARDED)).code == 0
    assert rows(UNFINISHED) == [("sharded", 3, True)]
    assert rows("select count(*) from llm_calls") == [(n_calls,)]
    pinned = lostconv("baseline", "tested")
    assert "Only its whole runs are pinned" in pinned.err
    assert "The baseline for all models" in pinned.out and "4 SHARDED conversations" in pinned.out

    assert lostconv(*run_arguments(*SHARDED, runs=4)).code == 0
    assert len(provider.requests) == 4 * 2 * 3


def test_a_setting_or_set_that_is_left_out_stays_unfinished(lostconv, provider):
    lostconv(*run_arguments("--budget", 0, runs=2))
    lostconv(*run_arguments("--setting", "full", instructions=write_sums(1, "other.json")))
    assert len(rows(UNFINISHED)) == 6

    lostconv(*run_arguments("--setting", "full"))
    assert rows(UNFINISHED) == [("concat", 1, False), ("sharded", 1, False)]
