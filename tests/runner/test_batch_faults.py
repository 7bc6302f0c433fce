"""Batches that fail, expire, go missing or are cancelled."""

import threading

import pytest

from tests.support.batch_provider import EXPIRED, LOST
from tests.support.batch_runs import (
    BATCH,
    N_CALLS,
    WAVES,
    assert_paid_once,
    at_both,
    billed_usd,
    endings,
    is_first_sum_in_full,
    recorded_usd,
    sizes,
)
from tests.support.batch_servers import AnthropicServer
from tests.support.provider import Drop, Status
from tests.support.sums import forgets, rows, run_arguments, write_sums
from tests.support.waiting import wait_until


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


def test_a_request_that_changes_between_waves_is_not_paid_for_again_and_again(lostconv, server, monkeypatch):
    from lostconv_assets.tasks.math.task import MathTask

    numbers = iter(range(1000))
    monkeypatch.setattr(MathTask, "system_prompt", lambda *_: f"Request {next(numbers)}.")
    result = lostconv(*BATCH)
    assert (result.code, sizes(server), endings()) == (1, [6], {"error": 6})
    assert "must ask the same" in " ".join(result.err.split())


def test_a_last_wave_of_empty_replies_counts_as_it_would_live_in_a_run_that_was_left(lostconv, server):
    write_sums(3)
    server.respond = lambda request: "" if len(request.messages) > 4 else forgets(request)
    assert [lostconv(*BATCH, "--no-wait").code for _ in range(4)] == [1, 1, 1, 0]
    assert len(server.billed) == 15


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
