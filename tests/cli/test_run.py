import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from lostconv_assets.defs.instance import open_instance
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, forgets, instruction, rows, run_arguments, write_sums


@pytest.fixture
def provider():
    with Provider(forgets) as provider:
        configure(tested=provider)
        write_sums()
        yield provider


@pytest.mark.dagster
def test_a_run_prints_and_publishes_every_setting(lostconv, provider, home):
    result = lostconv(*run_arguments(runs=2))

    assert result.code == 0
    assert rows("select setting, performance, n_conversations from metrics order by 1") == [
        ("concat", 100, 4),
        ("full", 100, 4),
        ("sharded", 0, 4),
    ]
    assert rows("select model, sharded_retention from leaderboard") == [("tested", 0)]
    assert rows("select count(*), count(cost_usd) from llm_calls") == [(len(provider.requests), 0)]
    for expected in ("FULL", "CONCAT", "SHARDED keeps 0% of FULL", "scripted user, labels by rules"):
        assert expected in result.out
    assert "cost is unknown" in result.err
    with open_instance(home) as instance:
        (run,) = instance.get_runs()
    assert run.is_success
    assert run.tags["dagster/partition"] == "tested"


def test_show_prints_a_conversation_with_its_text_as_text(lostconv, provider):
    provider.respond = lambda request: "[red]\x1b[2J" + adds_up(request)
    lostconv(*run_arguments("--setting", "sharded", "--limit", 1))
    ((conversation_id,),) = rows("select conversation_id from conversations")

    shown = lostconv("show", conversation_id[:8]).out

    for expected in (
        "3. I have 200 green apples",
        "Turn 3: user, shard 3",
        "answer, score 100",
        "[red]\\x1b[2J",
    ):
        assert expected in shown
    assert lostconv("show", "nothing").code == 2


def test_a_bad_row_is_set_aside_and_never_sent(lostconv, provider):
    broken = instruction(7) | {"shards": [{"shard_id": 1, "shard": "only one"}]}
    Path("sums.json").write_text(json.dumps([instruction(0), broken]))

    result = lostconv(*run_arguments())

    assert result.code == 0
    assert "sum-7" in result.err
    assert rows("select distinct instruction_id from conversations") == [("sum-0",)]
    assert rows("select instruction_id from instructions where not is_valid") == [("sum-7",)]


@pytest.mark.dagster
def test_a_task_with_no_valid_row_blocks_the_run(lostconv, provider, home):
    result = lostconv(*run_arguments("--task", "math", "--task", "actions"))

    assert result.code == 1
    assert "no valid instruction for actions" in result.err
    assert provider.requests == []
    with open_instance(home) as instance:
        assert instance.get_runs()[0].is_failure


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (run_arguments("--task", "maths"), "no task named 'maths'"),
        (run_arguments("--setting", "shards"), "no setting named 'shards'"),
        (run_arguments(runs=0), "runs"),
        (run_arguments("--budget", "nan"), "budget"),
        (run_arguments(instructions="absent.json"), "absent.json"),
        (run_arguments(model="openai/a|b"), "cannot name a model"),
        (run_arguments(model="openai/not-in-any-catalogue"), "input_usd_per_million"),
        (run_arguments("--api-key-env", "sk-123-secret"), "not the key itself"),
        (run_arguments(instructions=""), "instructions"),
        (run_arguments("--api-base", "http://127.0.0.1:80a0/v1"), "api_base"),
        (run_arguments("--model", "hosted_vllm/tested"), "would share their results"),
        (run_arguments("--model", "gpt-4o-mini", "--api-key-env", "KEY"), "one key to several providers"),
        (run_arguments("--experiment", "absent"), "no experiment named"),
        (["run", "--api-base", "http://127.0.0.1:1/v1"], "are for --model"),
    ],
)
def test_bad_usage_names_its_cause_before_any_call(lostconv, provider, monkeypatch, arguments, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    result = lostconv(*arguments)

    assert (result.code, provider.requests) == (2, [])
    assert cause in result.err
    assert "secret" not in result.err


def test_flags_override_an_experiment_which_overrides_the_defaults(lostconv, provider):
    with Path("lostconv.toml").open("a") as config:
        config.write(
            '[defaults]\ninstructions = "sums.json"\nruns = 3\ntemperature = 0.5\n'
            '[experiments.quick]\nmodels = "tested"\nruns = 1\nsettings = ["full"]\nmax_tokens = 7\n'
        )

    assert lostconv("run", "--experiment", "quick", "--max-tokens", 9).code == 0

    assert [(each.body["temperature"], each.body["max_tokens"]) for each in provider.requests] == [
        (0.5, 9)
    ] * 2


@pytest.mark.dagster
@pytest.mark.slow
@pytest.mark.parametrize("read_only", [True, False])
def test_a_run_succeeds_while_the_warehouse_is_held_open(lostconv, provider, home, read_only):
    lostconv(*run_arguments("--setting", "full"))
    with duckdb.connect(home.warehouse) as connection:
        connection.execute("create table mine as select 42 as answer")
    hold = f"import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only={read_only})"
    hold += "; print(flush=True); input()"

    with subprocess.Popen(
        [sys.executable, "-c", hold, home.warehouse], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        result = lostconv(*run_arguments())
        counted = lostconv("query", "select count(*) as n from metrics", "--format", "json")
        holder.communicate(b"\n")

    assert result.code == 0
    assert ("open for writing" in result.err) != read_only
    assert json.loads(counted.out) == [{"n": 3}]
    assert lostconv(*run_arguments()).code == 0
    with duckdb.connect(home.warehouse, read_only=True) as connection:
        assert connection.sql("select answer, (select count(*) from metrics) from mine").fetchall() == [
            (42, 3)
        ]


def test_a_key_in_the_defaults_is_refused(lostconv, provider):
    with Path("lostconv.toml").open("a") as config:
        config.write('[defaults]\napi_key_env = "KEY"')

    assert "belongs in the table of one model" in lostconv(*run_arguments()).err
