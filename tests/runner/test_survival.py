"""However a run is broken off, nothing stored is lost or doubled, and the next run finishes the work."""

import asyncio
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.provider import BrokenJson, Drop, Provider, Stall, Status
from tests.support.sums import configure, forgets, helps, rows, run_arguments, write_sums

IN_FLIGHT = 4
ARGUMENTS = run_arguments("--concurrency", str(IN_FLIGHT), runs=2)
N_CALLS = 2 * 6 * (1 + 1 + 3)
RESULTS = """
    select conversation_id, status, score, turn, user_message, reply, label
    from conversations join turns using (conversation_id) order by all"""


@pytest.fixture
def provider():
    with Provider(forgets) as provider:
        configure(tested=provider)
        write_sums(6)
        yield provider


def start(arguments=ARGUMENTS):
    command = [sys.executable, "-m", "lostconv_assets", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def at_call(provider, number, action):
    async def respond(request):
        if len(provider.requests) == number:
            action()
        await asyncio.sleep(0.05)
        return forgets(request)

    provider.respond = respond


def finish(lostconv, provider):
    provider.respond = forgets
    assert lostconv(*ARGUMENTS).code == 0
    assert rows("select count(*), count(distinct call_id) from llm_calls") == [(N_CALLS, N_CALLS)]
    assert rows("select setting, performance, n_completed from metrics order by 1") == [
        ("concat", 100, 12),
        ("full", 100, 12),
        ("sharded", 0, 12),
    ]


def has_members(group):
    for _ in range(100):
        try:
            os.killpg(group, 0)
        except ProcessLookupError:
            return False
        time.sleep(0.1)
    return True


@pytest.mark.slow
def test_after_kill_9_only_the_calls_in_flight_are_repeated(lostconv, provider):
    at_call(provider, 40, lambda: run.kill())
    run = start()
    run.communicate()

    assert run.returncode == -signal.SIGKILL
    assert not has_members(run.pid)
    finish(lostconv, provider)
    assert N_CALLS < len(provider.requests) <= N_CALLS + IN_FLIGHT


@pytest.mark.slow
def test_ctrl_c_saves_the_calls_in_flight_and_publishes_what_there_is(lostconv, provider):
    at_call(provider, 20, lambda: os.killpg(run.pid, signal.SIGINT))
    run = start()
    _, printed = run.communicate()

    assert run.returncode == 1
    assert "Traceback" not in printed
    assert not has_members(run.pid)
    assert rows("select count(*) from llm_calls") == [(len(provider.requests),)]
    assert rows("select distinct end_reason from conversations where status = 'unfinished'") == [
        ("interrupted",)
    ]
    completed = [count for (count,) in rows("select n_completed from metrics")]
    assert max(completed) - min(completed) <= IN_FLIGHT
    finish(lostconv, provider)
    assert len(provider.requests) == N_CALLS


@pytest.mark.slow
def test_two_runs_of_one_model_at_once_pay_once(lostconv, provider):
    provider.latency = 0.2
    runs = [start(), start()]
    printed = [run.communicate()[1] for run in runs]

    assert [run.returncode for run in runs] == [0, 0], printed
    finish(lostconv, provider)
    assert len(provider.requests) == N_CALLS


@pytest.fixture
def small_disk(home):
    home.root.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", home.root]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield home.root
    subprocess.run(["umount", "--lazy", home.root], check=True)


@pytest.mark.slow
def test_a_full_disk_stops_the_spending(lostconv, provider, small_disk):
    filler = small_disk / "filler"

    def fill():
        with suppress(OSError):
            filler.write_bytes(bytes(2**26))

    at_call(provider, 10, fill)
    run = start()
    _, printed = run.communicate()

    assert run.returncode == 1
    assert "Traceback" not in printed
    assert "No space left" in printed or "disk is full" in printed
    assert len(provider.requests) < N_CALLS
    filler.unlink()
    finish(lostconv, provider)
    assert len(provider.requests) <= N_CALLS + IN_FLIGHT


@pytest.mark.parametrize("prefix", ["hosted_vllm", "openai"])
@pytest.mark.slow
def test_with_three_calls_in_ten_failing_the_results_equal_a_clean_runs(lostconv, monkeypatch, prefix):
    chance = random.Random(7)
    failures = [Status(429, "Slow down"), Status(500), Drop(), BrokenJson(), Stall()]
    results = {}
    for rate in (0, 0.3):

        def flaky(respond, rate=rate):
            return lambda request: chance.choice(failures) if chance.random() < rate else respond(request)

        monkeypatch.setenv("LOSTCONV_HOME", str(Path(f"home-{rate}").resolve()))
        with Provider(flaky(forgets)) as tested, Provider(flaky(helps)) as helper:
            configure("timeout_seconds = 3", prefix, tested=tested, helper=helper)
            with Path("lostconv.toml").open("a") as config:
                config.write("timeout_seconds = 3\n")
            write_sums(6)
            assert lostconv(*run_arguments("--helper", "helper")).code == 0
        results[rate] = rows(RESULTS), len(tested.requests)

    assert results[0.3][0] == results[0][0]
    assert results[0.3][1] > results[0][1]


@pytest.mark.parametrize(
    "refusal", [Status(401, "Incorrect API key provided"), Status(404, "The model does not exist")]
)
def test_a_refusal_of_every_call_stops_the_run_with_one_message(lostconv, provider, refusal):
    provider.respond = lambda request: refusal

    result = lostconv(*ARGUMENTS)

    assert result.code == 1
    assert result.err.count(refusal.body) == 1
    assert len(provider.requests) <= IN_FLIGHT
    assert rows("select distinct status from conversations") == [("unfinished",)]
