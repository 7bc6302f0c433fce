"""What is behind a name may change; two checkpoints are never averaged, and a router may vary."""

import re
from itertools import cycle
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.runner import served
from tests.support.playing import play
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, run_arguments, write_sums
from tests.support.vendors import Vllm


@pytest.fixture
def server():
    with Vllm(adds_up, "tested") as vllm:
        vllm.root = "/checkpoints/step-100"
        configure(tested=vllm)
        write_sums()
        yield vllm


@pytest.mark.parametrize("runs", [1, 2], ids=["nothing left to play", "more to play"])
def test_a_checkpoint_swapped_between_runs_is_refused_until_it_has_a_snapshot(lostconv, server, runs):
    play(*run_arguments())
    server.root, n_before = "/checkpoints/step-200", len(server.requests)

    result = lostconv(*run_arguments(runs=runs))

    assert result.code == 2
    assert all(words in result.err for words in ("step-100", "step-200", "--snapshot"))
    assert "step-200" in lostconv("doctor", *run_arguments()[1:]).out
    assert len(server.requests) == n_before
    assert play(*run_arguments("--snapshot", "200")).statuses == {"completed": 6}


def test_weights_that_only_moved_go_on_once_the_named_file_is_deleted(server):
    play(*run_arguments())
    server.root = "/elsewhere/step-100"
    with pytest.raises(InputError) as refusal:
        play(*run_arguments())

    Path(re.search(r"delete (.*)\.$", str(refusal.value))[1]).unlink()

    assert play(*run_arguments(runs=2)).statuses == {"completed": 12}


def test_a_checkpoint_swapped_during_a_run_stops_it(server, monkeypatch):
    monkeypatch.setattr(served, "LOOK_EVERY_SECONDS", 0)

    def swaps_at_the_third_call(request):
        if len(server.requests) == 3:
            server.root = "/checkpoints/step-200"
        return adds_up(request)

    server.answer = swaps_at_the_third_call
    outcome = play(*run_arguments("--setting", "full", "--concurrency", 1, runs=3))

    assert outcome.statuses == {"completed": 2, "unfinished": 4}
    assert "step-200" in outcome.shortfall


def test_a_router_is_told_what_to_set_and_then_runs(capsys):
    names = cycle(["small", "large"])

    def routes(request):
        provider.served_model = next(names)
        return adds_up(request)

    write_sums()
    with Provider(routes) as provider:
        configure(tested=provider)
        assert "set router = true under" in play(*run_arguments()).shortfall
        configure("router = true", tested=provider)
        assert play(*run_arguments()).statuses == {"completed": 6}
    assert "tested is a router" in capsys.readouterr().err


def test_a_named_snapshot_is_still_graded_but_not_played_once_its_server_has_moved_on(server):
    play(*run_arguments("--snapshot", "100"))
    server.root, n_before = "/checkpoints/step-200", len(server.requests)

    assert play(*run_arguments("--snapshot", "100")).shortfall is None
    assert "step-200" in play(*run_arguments("--snapshot", "100", runs=2)).shortfall
    assert len(server.requests) == n_before
