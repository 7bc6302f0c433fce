"""A run in batches, through the command and the providers' own clients."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest

from lostconv_assets.llm.batches.openai_service import OpenaiService
from tests.support import booking, judged
from tests.support.batch_provider import EXPIRED, LOST
from tests.support.batch_runs import (
    BATCH,
    RESULTS,
    SERVERS,
    answers,
    billed_twice,
    billed_usd,
    configure_server,
    endings,
    recorded_usd,
    sizes,
)
from tests.support.batch_servers import AnthropicServer, OpenaiServer
from tests.support.provider import Drop, Provider, Status
from tests.support.sums import forgets, rows, run_arguments, write_sums
from tests.support.waiting import wait_until

N_CALLS = 2 * (1 + 1 + 3)
WAVES = [6, 2, 2]
FINISHED = {"solved": 4, "out_of_shards": 2}


@pytest.fixture
def server(request):
    with getattr(request, "param", OpenaiServer)(answers, key=None) as server:
        configure_server(server)
        write_sums()
        yield server


at_both = pytest.mark.parametrize("server", SERVERS, indirect=True)


def is_first_sum_in_full(request):
    return request.messages[-1]["content"].count("I have 10 red apples and") == 1


def assert_paid_once(server, home):
    assert endings() == FINISHED
    assert (len(server.billed), billed_twice(server)) == (N_CALLS, [])
    assert recorded_usd() == pytest.approx(billed_usd(server))
    assert list(home.batches.glob("*/*")) == []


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


def test_a_full_queue_gets_a_smaller_wave(lostconv, server, home):
    server.fail_next_batch("token_limit_exceeded", "Enqueued token limit reached.")
    assert lostconv(*BATCH).code == 0
    assert sizes(server)[:2] == [6, 3]
    assert_paid_once(server, home)


@at_both
def test_a_refused_batch_stops_the_run_with_the_cause(lostconv, server, home):
    server.fail_next_batch(message="This account may not.")
    result = lostconv(*BATCH)
    assert (result.code, server.billed, endings()) == (1, [], {"stopped": 6})
    assert "This account may not." in " ".join(result.err.split())
    assert list(home.batches.glob("*/*.batch.json")) == []


@at_both
@pytest.mark.parametrize("fate", [EXPIRED, Status(500)], ids=["expired", "failed"])
def test_what_a_batch_leaves_undone_goes_in_the_next(lostconv, server, home, fate):
    server.fate = lambda request: fate if len(server.batches) == 1 and len(server.billed) >= 3 else None
    assert lostconv(*BATCH).code == 0
    assert_paid_once(server, home)


@pytest.mark.parametrize(
    ("fate", "n_tries", "ending"),
    [
        (EXPIRED, 3, "error"),
        (LOST, 3, "error"),
        (Status(400, "No."), 1, "error"),
        (Status(400, "context_length_exceeded"), 1, "prompt_too_long"),
    ],
    ids=["expired", "lost", "rejected", "too long"],
)
def test_a_request_with_no_reply_has_no_score_and_is_not_sent_for_ever(
    lostconv, server, fate, n_tries, ending
):
    tries = []
    server.fate = lambda request: (tries.append(request) or fate) if is_first_sum_in_full(request) else None
    for _ in range(4):  # as the runs that go on with it would
        lostconv(*BATCH, "--no-wait")
    in_full = rows(
        "select end_reason, score from conversations where setting = 'full' order by instruction_id"
    )
    assert (len(tries), in_full) == (n_tries, [(ending, None), ("solved", 100)])
    assert lostconv("batches").out.strip() == "No batch is open."


@at_both
@pytest.mark.parametrize("event", ["before_create", "after_create"])
def test_a_submission_with_no_answer_is_looked_for_before_it_is_sent_again(lostconv, server, home, event):
    server.page_size = 1
    server.add_foreign(6)
    server.on(event, lambda batch: [server.add_foreign(6), Drop()][1], times=1)
    assert lostconv(*BATCH).code == 0
    assert sizes(server) == WAVES
    assert_paid_once(server, home)


def test_a_service_that_takes_no_batch_is_given_up(lostconv, server):
    server.on("before_create", lambda batch: Status(500))
    result = lostconv(*BATCH)
    assert (result.code, endings()) == (1, {"stopped": 6})
    assert "never reached the batch service" in " ".join(result.err.split())


@at_both
def test_faults_while_it_waits_lose_nothing(lostconv, server, home):
    server.on("poll", lambda batch: Status(503), times=2)
    server.on("results", lambda batch: Drop(), times=1)
    assert lostconv(*BATCH).code == 0
    assert_paid_once(server, home)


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


@at_both
def test_cancelling_saves_what_was_done(lostconv, server, home):
    server.hold()
    server.n_done_at_cancel = 2
    lostconv(*BATCH, "--no-wait")
    assert lostconv("batches", "cancel", "nobody").code == 2
    assert "Saved 2 replies" in lostconv("batches", "cancel", "tested").out
    assert (server.batches[0].is_cancelled, list(home.batches.glob("*/*"))) == (True, [])
    assert lostconv(*run_arguments()).code == 0
    assert_paid_once(server, home)


def test_a_waiting_run_sends_nothing_in_place_of_a_cancelled_batch(lostconv, server, home):
    from lostconv_assets.cli.batches import batches

    server.hold()
    cancelling = threading.Thread(
        target=lambda: [
            wait_until(lambda: server.batches and server.batches[0].n_polls),
            batches("cancel", []),
        ]
    )
    cancelling.start()
    assert lostconv(*BATCH).code == 1
    cancelling.join()
    assert (sizes(server), endings(), list(home.batches.glob("*/*"))) == ([6], {"interrupted": 6}, [])


def test_a_batch_is_given_up_only_once_it_is_gone(lostconv, server):
    server.hold()
    lostconv(*BATCH, "--no-wait")
    assert "Kept" in lostconv("batches", "abandon").out
    server.batches[0].is_deleted = True
    result = lostconv(*run_arguments())
    assert (result.code, server.billed) == (1, [])
    assert "lostconv batches abandon" in " ".join(result.err.split())
    assert "Gave up" in lostconv("batches", "abandon").out
    assert lostconv("batches").out.strip() == "No batch is open."
    assert lostconv(*run_arguments()).code == 0


def test_empty_replies_in_a_batch_are_not_scored_until_the_set_up_proves_sound(lostconv, server):
    server.respond = lambda request: ""
    assert lostconv(*BATCH).code == 1
    assert (endings(), recorded_usd()) == ({"stopped": 6}, pytest.approx(billed_usd(server)))

    server.respond = lambda request: "" if is_first_sum_in_full(request) else forgets(request)
    assert lostconv(*BATCH).code == 0
    assert rows("select count(*) from conversations where is_all_empty") == [(1,)]
    assert (len(server.billed), recorded_usd()) == (6 + N_CALLS, pytest.approx(billed_usd(server)))


def test_a_new_version_in_a_later_wave_stops_the_run(lostconv, server, monkeypatch):
    body = server.reply_body
    renamed = lambda *reply: body(*reply) | {"model": f"v{len(server.batches)}"}  # noqa: E731
    monkeypatch.setattr(server, "reply_body", renamed)
    result = lostconv(*BATCH)
    assert (result.code, endings()) == (1, {"solved": 4, "stopped": 2})
    assert "--snapshot" in result.err
    assert recorded_usd() == pytest.approx(billed_usd(server))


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


def test_a_request_that_changes_between_waves_is_not_paid_for_again_and_again(lostconv, server, monkeypatch):
    from lostconv_assets.tasks.math.task import MathTask

    numbers = iter(range(1000))
    monkeypatch.setattr(MathTask, "system_prompt", lambda *_: f"Request {next(numbers)}.")
    result = lostconv(*BATCH)
    assert (result.code, sizes(server), endings()) == (1, [6], {"error": 6})
    assert "must ask the same" in " ".join(result.err.split())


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


def test_a_last_wave_of_empty_replies_counts_as_it_would_live_in_a_run_that_was_left(lostconv, server):
    write_sums(3)
    server.respond = lambda request: "" if len(request.messages) > 4 else forgets(request)
    assert [lostconv(*BATCH, "--no-wait").code for _ in range(4)] == [1, 1, 1, 0]
    assert len(server.billed) == 15


def test_a_turn_that_two_settings_share_is_labelled_once(lostconv, server, home):
    configure_server(server, names=("tested", "helper"))
    server.respond = lambda request: answers(request) if "helper" in request.body["model"] else "Is it 1 or 2"
    arguments = run_arguments("--setting", "sharded", "--setting", "recap", "--labeller", "helper")
    assert lostconv(*arguments).code == 0
    n_live = len(server.billed)
    shutil.rmtree(home.root)
    assert lostconv(*arguments, "--helper-delivery", "batch").code == 0
    assert (sizes(server), len(server.billed)) == ([8], 2 * n_live)


def test_a_run_that_a_fault_stopped_keeps_its_budget(lostconv, server):
    server.on("after_create", lambda batch: server.fail_next_batch(), times=1)
    assert lostconv(*BATCH, "--budget", 0.45).code == 1
    assert "stopped" in endings()
    assert lostconv(*BATCH, "--budget", 0.45).code == 1
    assert billed_usd(server) <= 0.45 and "budget" in endings()


def test_a_batch_whose_record_was_deleted_stays_counted_and_holds_nothing_up(lostconv, server, home):
    lostconv(*BATCH, "--no-wait", "--budget", 1.2)
    [record] = home.batches.glob("*/*.batch.json")
    record.write_text("{")
    assert "paid for again" in " ".join(lostconv(*BATCH).err.split())
    record.unlink()
    assert "does not cover the next call" in " ".join(lostconv(*BATCH, "--budget", 1.2).err.split())
    assert (sizes(server), list(home.batches.glob("*/*"))) == ([6], [])


@pytest.mark.parametrize("server", [AnthropicServer], indirect=True)
def test_a_batch_that_may_be_another_s_is_not_cancelled(lostconv, server):
    server.hold()
    server.on("after_create", lambda batch: Drop(), times=1)
    lostconv(*BATCH, "--no-wait")
    result = lostconv("batches", "cancel")
    assert (result.code, server.batches[0].is_cancelled) == (1, False)
    assert "provider's console" in " ".join(result.err.split())


def test_an_evaluation_with_an_open_run_is_not_forgotten(lostconv, server):
    lostconv(*BATCH, "--no-wait")
    result = lostconv("forget", "tested")
    assert (result.code, "batches cancel tested" in result.err) == (2, True)
