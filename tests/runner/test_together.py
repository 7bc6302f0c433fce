"""Several models of one launch, at the same time."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import dagster as dg
import pytest
from filelock import FileLock

from lostconv_assets.defs.instance import open_instance
from lostconv_assets.llm.local import LocalServer
from lostconv_assets.runner.together import queues
from tests.support.playing import prepare
from tests.support.provider import Provider, Stall, Status
from tests.support.sums import adds_up, helps, rows, run_arguments, write_sums
from tests.support.waiting import wait_until

PRICED = "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\n"


def configure(provider, **more):
    table = '[models.{0}]\nid = "hosted_vllm/{0}"\napi_base = "{1}"\nretry_seconds = 0.005\n{2}\n'
    names = ("a", "b", "c", "helper")
    Path("lostconv.toml").write_text("".join(table.format(n, provider.url, more.get(n, "")) for n in names))


def launch(*flags, models="abc"):
    others = [part for name in models[1:] for part in ("--model", name)]
    return run_arguments(*others, *map(str, flags), model=models[0])


def callers(provider):
    return {request.body["model"] for request in provider.requests}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def completed():
    return dict(rows("select model, count(*) filter (status = 'completed') from conversations group by 1"))


def test_they_overlap_within_a_helpers_limit_and_are_printed_in_order(lostconv, home):
    write_sums(3)
    helping = []

    async def respond(request):
        if (name := request.body["model"]) == "helper":
            helping.append(helping[-1] + 1 if helping else 1)
            await asyncio.sleep(0.01)
            helping.append(helping[-1] - 1)
            return helps(request)
        await until(lambda: callers(provider) >= {"a", "b", "c"})
        if name == "a":  # it ends last
            await until(lambda: len(list(home.parquet.glob("scores/*/*/*"))) >= 2)
        return adds_up(request)

    with Provider(respond) as provider:
        configure(provider, helper="concurrency = 2")
        result = lostconv(*launch("--helper", "helper", "--setting", "sharded"))
    assert result.code == 0, result.err
    assert max(helping) == 2
    assert [line.split()[0] for line in result.out.splitlines() if line[:2] in ("a ", "b ", "c ")] == [*"abc"]
    assert completed() == {"a": 3, "b": 3, "c": 3}
    assert "Warning" not in result.err


def test_a_bad_key_stops_only_its_model(lostconv):
    write_sums()
    with Provider(lambda r: Status(401, "Bad key.") if r.body["model"] == "a" else adds_up(r)) as provider:
        configure(provider)
        result = lostconv(*launch("--setting", "full"))
    assert result.code == 1
    assert completed() == {"a": 0, "b": 2, "c": 2}


def test_they_spend_from_one_budget(lostconv):
    write_sums(6)
    with Provider(adds_up, latency=0.02) as provider:
        configure(provider, a=PRICED, b=PRICED, c=PRICED)
        result = lostconv(*launch("--setting", "full", "--budget", 0.05))
    assert (result.code, "The budget of $0.05" in result.err) == (1, True)
    [(spent,)] = rows("select sum(cost_usd) from llm_calls")
    assert 0.04 <= spent <= 0.05


def test_a_model_that_waits_for_another_run_holds_up_no_other(lostconv, home):
    write_sums()
    with Provider(adds_up) as provider:
        configure(provider)
        [run] = prepare(["a"], {"instructions": ["sums.json"]})[1]
        home.locks.mkdir(parents=True, exist_ok=True)
        with FileLock(home.locks / f"{run.plan.model_folder}.lock", thread_local=False) as other_run:
            provider.respond = lambda request: (other_run.release(), adds_up(request))[1]
            (gives_up := threading.Timer(30, other_run.release)).start()
            assert lostconv(*launch("--setting", "full", models="ab")).code == 0
            assert gives_up.is_alive()
            gives_up.cancel()
    assert provider.requests[0].body["model"] == "b"


def test_what_cannot_overlap_is_queued():
    Path("agent.py").write_text("def reply(messages): return '1'")
    Path("lostconv.toml").write_text(
        '[models.terse]\nid = "hosted_vllm/a"\nsystem_prompt = "Be brief."\n'
        + "".join(f'[models.v{n}]\ncallable = "agent:reply"\nversion = {n}\n' for n in (1, 2))
    )
    names = ["hosted_vllm/a", "local/x/y", "v1", "hosted_vllm/b", "terse", "ollama/z", "v2"]
    found = queues(prepare(names, {"instructions": [write_sums()]})[1])
    assert [[run.assistant.model.name for run in queue] for queue in found] == [
        ["hosted_vllm/a", "terse"],
        ["local/x/y", "ollama/z"],
        ["v1", "v2"],
        ["hosted_vllm/b"],
    ]


def test_a_local_model_is_unloaded_before_the_next_and_a_local_helper_is_loaded_once(lostconv, monkeypatch):
    write_sums()
    loaded, history = set(), []

    async def start(server):
        if server not in loaded:
            loaded.add(server)
            history.append(len(loaded))
        return provider.url

    async def stop(server):
        loaded.discard(server)

    monkeypatch.setattr(LocalServer, "start", start)
    monkeypatch.setattr(LocalServer, "stop", stop)
    models = ["local/x/a", "local/x/b", "local/x/c"]
    with Provider(lambda r: helps(r) if "helper" in r.body["model"] else adds_up(r)) as provider:
        result = lostconv(*launch("--helper", "local/x/helper", "--setting", "sharded", models=models))
    assert result.code == 0, result.err
    assert (history, loaded) == ([1, 2, 2, 2], set())


@pytest.mark.dagster
def test_each_has_a_dagster_run_that_can_be_cancelled_alone(lostconv, home):
    write_sums(40)

    def runs():
        return {run.tags["dagster/partition"]: run for run in instance.get_runs()}

    async def respond(request):
        await until(lambda: callers(provider) == {"a", "b"})
        if not seen:
            seen.update({name: run.status for name, run in runs().items()})
            instance.report_run_canceling(runs()["a"])
        if request.body["model"] == "a":
            await asyncio.sleep(0.5)
        return adds_up(request)

    seen = {}
    with Provider(respond) as provider, open_instance(home) as instance:
        configure(provider)
        assert lostconv(*launch("--setting", "full", "--concurrency", 1, models="ab")).code == 1
        assert seen == dict.fromkeys("ab", dg.DagsterRunStatus.STARTED)
        assert {name: run.status.name for name, run in runs().items()} == {"a": "CANCELED", "b": "SUCCESS"}
        assert all(run.remote_job_origin for run in runs().values())
    assert completed()["a"] < completed()["b"] == 40
    assert rows("select count(*) from llm_calls") == [(len(provider.requests),)]


def test_sigterm_saves_the_calls_in_flight_of_all_and_begins_no_other(lostconv):
    write_sums(6)

    async def respond(request):
        if len(provider.requests) == 4:
            os.kill(os.getpid(), signal.SIGTERM)
        await until(lambda: len(provider.requests) >= 4)
        await asyncio.sleep(0.5)
        return adds_up(request)

    with Provider(respond) as provider:
        configure(provider)
        with Path("lostconv.toml").open("a") as file:
            file.write(
                f'[models.terse]\nid = "hosted_vllm/a"\napi_base = "{provider.url}"\ntemperature = 0.1'
            )
        result = lostconv(*launch("--setting", "full", "--concurrency", 2, models=["a", "b", "terse"]))
    assert (result.code, "before terse began" in result.err) == (1, True)
    assert completed() == {"a": 2, "b": 2}
    assert len(provider.requests) == 4


@pytest.mark.slow
def test_a_second_ctrl_c_does_not_wait(home):
    write_sums()
    with Provider(lambda request: Stall()) as provider:
        configure(provider, a="timeout_seconds = 600", b="timeout_seconds = 600")
        command = [sys.executable, "-m", "lostconv_assets", *launch(models="ab")]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: callers(provider) == {"a", "b"})
            process.send_signal(signal.SIGINT)
            assert any("Press Ctrl-C again" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            asked_at, printed = time.monotonic(), process.stderr.read()
    assert time.monotonic() - asked_at < 15  # the first alone would wait for 20
    assert (process.returncode, "Traceback" in printed) == (1, False)
    with open_instance(home) as instance:
        assert [run.status.name for run in instance.get_runs()] == ["CANCELED"] * 2


def test_a_helper_that_is_closed_for_an_hour_stops_every_model(lostconv):
    write_sums()
    closed = Status(429, "Slow down.", {"retry-after": "3600"})
    with Provider(
        lambda request: closed if request.body["model"] == "helper" else adds_up(request)
    ) as provider:
        configure(provider, helper="concurrency = 1")
        result = lostconv(*launch("--helper", "helper", "--setting", "sharded", models="ab"))
    assert (result.code, completed()) == (1, {"a": 0, "b": 0})


def test_an_async_agent_that_blocks_holds_up_no_call_of_another_model(lostconv):
    write_sums()
    Path("blocker.py").write_text(
        "import pathlib, time\n"
        "async def reply(messages):\n"
        "    pathlib.Path('blocked').touch()\n"
        "    while not pathlib.Path('answered').exists():\n"
        "        time.sleep(0.01)\n"
        "    return 'The answer is 1.'\n"
    )

    async def respond(request):
        await until(Path("blocked").exists)
        if len(request.messages) > 4:
            Path("answered").touch()
        return adds_up(request)

    with Provider(respond) as provider:
        configure(provider, helper='[models.agent]\ncallable = "blocker:reply"\nversion = "1"')
        assert lostconv(*launch("--setting", "sharded", models=["a", "agent"])).code == 0
