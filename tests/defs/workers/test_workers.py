import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lostconv_assets.config.file import Config
from lostconv_assets.defs.workers.split import shared_helpers, split, with_split_rates
from lostconv_assets.home import Home
from lostconv_assets.llm.ledger import Account, Ledger
from lostconv_assets.store.models import sql_models
from tests.support.playing import prepare
from tests.support.provider import Provider, Stall
from tests.support.sums import adds_up, forgets, helps, rows, run_arguments, write_sums

LOSTCONV = [sys.executable, "-m", "lostconv_assets"]
LAUNCH = run_arguments("--model", "b", "--model", "c", "--helper", "helper", "--concurrency", 1, model="a")
PRICED = "input_usd_per_million = 1\noutput_usd_per_million = 1\n"
CLOCKS = {"created_at", "called_at", "published_at"}


def configure(provider):
    table = '[models.{0}]\nid = "hosted_vllm/{0}"\napi_base = "{1}"\n' + PRICED
    Path("lostconv.toml").write_text(
        "".join(table.format(name, provider.url) for name in ("a", "b", "helper"))
        + '[models.c]\ncallable = "lane_agent:reply"\nversion = 1\n'
    )
    Path("lane_agent.py").write_text(
        "from pathlib import Path\ndef reply(messages): return Path('reply.txt').read_text()"
    )
    Path("reply.txt").write_text("The answer is 210.")


def respond(request):
    return {"a": adds_up, "b": forgets, "helper": helps}[request.body["model"]](request)


def tables():
    columns = {
        each.name: [f'"{name}"' for name in each.columns if name not in CLOCKS]
        for each in sql_models()
        if each.name != "launches"  # ids, times and paths
    }
    return {
        name: rows(f"select {', '.join(kept)} from {name} order by all") for name, kept in columns.items()
    }


@pytest.fixture
def workers(servers, monkeypatch, tmp_path):
    broker, postgres = servers
    monkeypatch.setenv("LOSTCONV_BROKER", broker)
    monkeypatch.setenv("LOSTCONV_POSTGRES", postgres)
    with (tmp_path / "workers.log").open("w") as log:
        started = [
            subprocess.Popen([*LOSTCONV, "worker"], stdout=log, stderr=log, start_new_session=True)
            for _ in range(2)
        ]
    yield started
    for worker in started:
        if worker.poll() is None:
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()


def use_postgres(home):
    page = (Path(__file__).parents[3] / "docs" / "scaling.md").read_text()
    (home / "dagster").mkdir(parents=True)
    settings = (Path(__file__).parents[3] / "dagster.yaml").read_text()
    (home / "dagster" / "dagster.yaml").write_text(settings + re.search(r"```yaml\n(.*?)```", page, re.S)[1])


@pytest.mark.dagster
@pytest.mark.slow
def test_two_workers_give_the_tables_of_one_process_even_if_one_is_killed(
    workers, lostconv, monkeypatch, tmp_path
):
    write_sums(3)
    with Provider(respond) as provider:
        configure(provider)
        assert lostconv(*LAUNCH).code == 0
        expected, n_calls = tables(), len(provider.requests)
        assert len(expected["leaderboard"]) == 3
        assert "Postgres" in lostconv(*LAUNCH, "--workers", 2).err

        def on_workers(name):
            monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / name))
            use_postgres(tmp_path / name)
            provider.requests.clear()
            result = lostconv(*LAUNCH, "--workers", 2)
            assert result.code == 0, result.err + (tmp_path / "workers.log").read_text()
            assert tables() == expected

        on_workers("calm")
        assert len(provider.requests) == n_calls

        def kills_a_worker(request):
            if request.body["model"] != "b" or sum(r.body["model"] == "b" for r in provider.requests) != 7:
                return respond(request)
            # Both are busy, or one has yet to start: kill whichever holds the model's lock.
            for worker in workers:
                children = Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
                files = (
                    each.resolve().name for pid in children for each in Path(f"/proc/{pid}/fd").iterdir()
                )
                if any(name.startswith("hosted-vllm-b-") for name in files):
                    os.killpg(worker.pid, signal.SIGKILL)
            return Stall()

        provider.respond = kills_a_worker
        on_workers("stormy")
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert n_calls < len(provider.requests) <= n_calls + 2  # the assistant's and the helper's, in flight

    # All lanes, and both tries of the one that was killed, count against one budget.
    [ledger] = Home.from_environment().ledgers.iterdir()
    [(journalled,)] = rows("select sum(cost_usd) from llm_calls")
    with Ledger(ledger).updating(Account()) as counted:
        assert counted.spent_usd == pytest.approx(journalled)
        assert (counted.doubtful_usd > 0, counted.reserved_usd) == (True, 0)


def test_aliases_share_a_lane():
    Path("lostconv.toml").write_text('[models.terse]\nid = "hosted_vllm/a"\nsystem_prompt = "Be brief."')
    flags = {"instructions": [write_sums()], "budget": 6}
    _, runs = prepare(["hosted_vllm/a", "hosted_vllm/b", "terse"], flags)
    assert split(runs, 4) == [["hosted_vllm/a", "terse"], ["hosted_vllm/b"]]


def test_only_a_shared_helpers_rates_are_split():
    limited = {"id": "x", "requests_per_minute": 500, "tokens_per_minute": 9000}
    models = with_split_rates(Config(models={"helper": limited, "a": limited}), ["helper", "other"], 3).models
    assert [(each.requests_per_minute, each.tokens_per_minute) for each in models.values()] == [
        (166, 3000),
        (500, 9000),
    ]


def test_a_remedys_model_is_shared_only_if_it_is_named():
    flags = {"instructions": [write_sums()], "remedies": ["restate"]}
    for named, shared in ((None, []), ("hosted_vllm/small", ["hosted_vllm/small"])):
        _, runs = prepare(["hosted_vllm/a", "hosted_vllm/b"], flags | {"remedy_model": named})
        assert shared_helpers(runs) == shared


def test_a_bad_broker_address_is_not_quoted(lostconv, monkeypatch):
    monkeypatch.setenv("LOSTCONV_BROKER", "redis://:SECRET/x@127.0.0.1:1/0")
    result = lostconv("worker")
    assert (result.code, "SECRET" in result.err) == (2, False)


def test_a_worker_without_a_broker_says_what_to_set(lostconv, monkeypatch):
    monkeypatch.delenv("LOSTCONV_BROKER", raising=False)
    result = lostconv("worker")
    assert result.code == 2
    assert "LOSTCONV_BROKER" in result.err or "--extra cluster" in result.err
