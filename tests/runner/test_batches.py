"""A run in batches, through the command and the providers' own clients."""

import json
import re
import shutil
from pathlib import Path

import pytest

from lostconv_assets.llm.batches.openai_service import OpenaiService
from tests.support import booking, judged
from tests.support.batch_runs import (
    BATCH,
    FINISHED,
    N_CALLS,
    RESULTS,
    WAVES,
    answers,
    assert_paid_once,
    at_both,
    billed_usd,
    configure_server,
    endings,
    recorded_usd,
    sizes,
)
from tests.support.provider import Provider
from tests.support.sums import forgets, rows, run_arguments


@at_both
def test_a_batch_run_sends_and_stores_what_a_live_one_does_at_half_the_cost(lostconv, server, home):
    assert lostconv(*run_arguments()).code == 0
    live, live_usd, live_bodies = rows(RESULTS), recorded_usd(), [each.body for each in server.billed]
    shutil.rmtree(home.root)
    server.billed.clear()

    result = lostconv(*BATCH)
    assert (result.code, sizes(server)) == (0, WAVES)
    assert "Played 6 conversations and reused 0. Made 10 calls" in " ".join(result.err.split())
    assert (rows(RESULTS), recorded_usd()) == (live, pytest.approx(live_usd / 2))
    as_set = lambda bodies: sorted(json.dumps(each, sort_keys=True) for each in bodies)  # noqa: E731
    assert as_set(each.body for each in server.billed) == as_set(live_bodies)
    assert_paid_once(server, home)


@pytest.mark.parametrize(("flags", "way"), [((), "live"), (("--helper-delivery", "batch"), "batch")])
def test_helpers_are_live_unless_asked(lostconv, server, flags, way):
    configure_server(server, names=("tested", "helper"))
    arguments = run_arguments("--helper", "helper", "--delivery", "batch", *flags)
    planned = re.search(r"(\d+) waves of up to", " ".join(lostconv(*arguments, "--dry-run").out.split()))
    assert lostconv(*arguments).code == 0
    ways = {(each.body["model"], each.delivery) for each in server.billed}
    assert ways == {("gpt-6-luna", "batch"), ("helper", way)}
    assert endings() == FINISHED
    assert recorded_usd() == pytest.approx(billed_usd(server))
    assert len(sizes(server)) <= int(planned[1]) <= len(sizes(server)) + 2


def test_the_dry_run_shows_each_price_and_the_waves(lostconv, server):
    printed = " ".join(lostconv(*run_arguments("--dry-run")).out.split())
    live, flex, batch = map(
        float, re.search(r"live \$([\d.]+); flex \$([\d.]+); batch \$([\d.]+), in 3 waves", printed).groups()
    )
    assert flex == batch == pytest.approx(live / 2, abs=0.01)
    printed = " ".join(lostconv(*BATCH, "--dry-run", "--budget", batch + 0.01).out.split())
    assert f"${batch:.2f}, 3 waves of up to 24 h" in printed
    assert "waves may go in parts" in printed
    assert (server.billed, server.batches) == ([], [])


def test_a_model_with_no_batches_is_refused_before_any_other_is_paid(lostconv, server):
    with Provider(forgets) as own:
        Path("lostconv.toml").write_text(
            Path("lostconv.toml").read_text() + f'[models.own]\nid = "hosted_vllm/x"\napi_base = "{own.url}"'
        )
        result = lostconv(*BATCH, "--model", "own")
    assert (result.code, server.billed, own.requests) == (2, [], [])
    assert "own cannot be called in batches" in result.err


def test_a_run_that_is_left_in_a_batch_can_end_live(lostconv, server, home):
    server.hold()
    for _ in range(2):
        result = lostconv(*BATCH, "--no-wait")
        assert (result.code, sizes(server), endings()) == (1, [6], {"awaiting_batch": 6})
    assert server.batches[0].id in result.err
    listed = " ".join(lostconv("batches").out.split())
    assert f"{server.batches[0].id} for tested: 6 requests" in listed
    assert "To go on: lostconv run --model=tested" in listed

    n_polls = server.batches[0].n_polls
    server.on("poll", lambda batch: server.release() if batch.n_polls > n_polls + 2 else None)
    assert lostconv(*run_arguments()).code == 0
    assert [each.delivery for each in server.billed] == ["batch"] * 6 + ["live"] * 4
    assert_paid_once(server, home)


def test_a_batch_for_other_work_holds_up_no_live_run(lostconv, server):
    server.hold()
    assert lostconv(*BATCH, "--no-wait", "--setting", "full").code == 1
    assert lostconv(*run_arguments("--setting", "concat")).code == 0
    assert endings() == {"awaiting_batch": 2, "solved": 2}


def test_a_large_wave_is_split(lostconv, server, home, monkeypatch):
    monkeypatch.setattr(OpenaiService, "most_requests", 4)
    assert lostconv(*BATCH).code == 0
    assert sizes(server) == [4, 2, 2, 2]
    assert_paid_once(server, home)

    shutil.rmtree(home.root)
    monkeypatch.setattr(OpenaiService, "most_bytes", 1000)
    server.most_bytes = 1000
    assert lostconv(*BATCH).code == 0
    assert len(sizes(server)) > 8


def test_the_commands_that_go_on_with_a_run_share_its_budget(lostconv, server, home):
    for _ in range(N_CALLS):
        result = lostconv(*BATCH, "--no-wait", "--budget", 0.45)
        if "does not cover the next call" in " ".join(result.err.split()):
            break
    assert 0.2 < billed_usd(server) <= 0.45
    assert "budget" in endings()
    assert lostconv(*BATCH, "--budget", 5).code == 0
    assert_paid_once(server, home)


def test_models_take_turns_at_a_budget_that_their_batches_hold(lostconv, server):
    configure_server(server, names=("one", "two"))
    assert (
        lostconv(*run_arguments("--model", "two", "--delivery", "batch", "--budget", 1.1, model="one")).code
        == 0
    )
    assert (len(server.billed), len(sizes(server)) > 6) == (2 * N_CALLS, True)
    assert billed_usd(server) <= 1.1


def test_a_judge_in_batches_rules_on_equal_answers_once_and_is_not_asked_for_ever(lostconv, server):
    configure_server(server, names=("tested", "judge"))
    is_judge = lambda request: request.body["model"] == "judge"  # noqa: E731
    server.respond = lambda request: judged.models(request) if is_judge(request) else "=Note: Sam, Friday."
    flags = ("--judge", "judge", "--helper-delivery", "batch")
    assert judged.run_notes(lostconv, *flags, n_notes=1, runs=3).code == 0
    assert sizes(server) == [1]

    server.respond = lambda request: "Hmm." if is_judge(request) else "=Note: Ada."
    for _ in range(1 + 2 * 3):  # at most three tries for each of two conversations
        assert judged.run_notes(lostconv, *flags, "--snapshot", "next", "--no-wait", n_notes=1).code == 1
        if "awaiting_batch" not in endings():
            break
    assert set(endings()) == {"solved", "error"}


@at_both
def test_rounds_of_tool_calls_go_a_wave_each(lostconv, server, home):
    server.respond = booking.as_model(booking.careful)
    arguments = run_arguments("--setting", "sharded", instructions=booking.write_trips(booking.trip()))
    calls = "select turn, name, arguments, outcome from tool_calls order by all"
    assert lostconv(*arguments).code == 0
    live, n_live = rows(calls), len(server.billed)
    shutil.rmtree(home.root)
    assert lostconv(*arguments, "--delivery", "batch").code == 0
    assert live and (rows(calls), sizes(server)) == (live, [1] * n_live)


def test_no_header_reaches_the_disk(lostconv, server, home):
    configure_server(server, 'extra = { extra_headers = { x-gateway = "hush-hush" } }')
    server.hold()
    lostconv(*BATCH, "--no-wait")
    assert not any(b"hush-hush" in path.read_bytes() for path in home.root.rglob("*") if path.is_file())
    server.release()
    assert lostconv(*BATCH).code == 0
    assert {headers.get("x-gateway") for method, path, headers in server.calls if "batches" in path} == {
        "hush-hush"
    }


def test_a_turn_that_two_settings_share_is_labelled_once(lostconv, server, home):
    configure_server(server, names=("tested", "helper"))
    server.respond = lambda request: answers(request) if "helper" in request.body["model"] else "Is it 1 or 2"
    arguments = run_arguments("--setting", "sharded", "--setting", "recap", "--labeller", "helper")
    assert lostconv(*arguments).code == 0
    n_live = len(server.billed)
    shutil.rmtree(home.root)
    assert lostconv(*arguments, "--helper-delivery", "batch").code == 0
    assert (sizes(server), len(server.billed)) == ([8], 2 * n_live)


def test_an_evaluation_with_an_open_run_is_not_forgotten(lostconv, server):
    lostconv(*BATCH, "--no-wait")
    result = lostconv("forget", "tested")
    assert (result.code, "batches cancel tested" in result.err) == (2, True)
