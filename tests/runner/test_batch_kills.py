"""The real command, killed at each point of a batch's life."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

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
)
from tests.support.batch_servers import OpenaiServer
from tests.support.sums import rows, run_arguments, write_sums

pytestmark = pytest.mark.slow

N_SUMS = 6
N_CALLS = N_SUMS * (1 + 1 + 3)
BUDGET_USD = 0.9
"""It covers the worst case of four requests at first, and the cost of about two thirds of the run."""


def start(*more):
    command = [sys.executable, "-m", "lostconv_assets", *BATCH, *map(str, more)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


@pytest.mark.parametrize("kind", SERVERS)
def test_kills_around_a_submission_bill_nothing_twice_and_never_pass_the_budget(lostconv, home, kind):
    with kind(answers, key=None) as server:
        configure_server(server, retry_seconds=0.02)
        write_sums(N_SUMS)
        assert lostconv(*run_arguments()).code == 0
        live, live_usd = rows(RESULTS), recorded_usd()
        shutil.rmtree(home.journal)
        shutil.rmtree(home.parquet)
        server.billed.clear()

        preparing = "upload" if kind is OpenaiServer else "list"
        for event in (preparing, "after_create", "before_create", "results"):
            run = start("--budget", BUDGET_USD)
            is_dead, asked_again = threading.Event(), threading.Event()

            def kill(batch, run=run, event=event, is_dead=is_dead, asked_again=asked_again):
                run.kill()
                is_dead.set()
                if event == "before_create":  # it appears only once the next run has looked for it in vain
                    server.on("list", lambda _: threading.Timer(0.02, asked_again.set).start(), times=1)
                    asked_again.wait(120)

            server.on(event, kill, times=1)
            printed = run.communicate()[1]
            assert (run.returncode, is_dead.is_set()) == (-signal.SIGKILL, True), printed

        result = lostconv(*BATCH, "--budget", BUDGET_USD)
        assert (result.code, "budget" in endings()) == (1, True)
        assert BUDGET_USD / 2 < billed_usd(server) <= BUDGET_USD

        assert lostconv(*BATCH).code == 0
        assert (len(server.billed), billed_twice(server)) == (N_CALLS, [])
        assert rows(RESULTS) == live
        assert recorded_usd() == pytest.approx(billed_usd(server)) == pytest.approx(live_usd / 2)


def test_ctrl_c_leaves_the_batch_running_for_the_next_run(lostconv):
    with OpenaiServer(answers, key=None) as server:
        configure_server(server)
        write_sums()
        server.hold()
        server.on("poll", lambda batch: os.killpg(run.pid, signal.SIGINT), times=1)
        run = start()
        printed = " ".join(run.communicate()[1].split())

        assert (run.returncode, endings()) == (1, {"awaiting_batch": 6}), printed
        assert f"Left running: {server.batches[0].id}" in printed
        assert not server.batches[0].is_cancelled
        server.release()
        assert lostconv(*BATCH).code == 0
        assert len(server.billed) == 10
