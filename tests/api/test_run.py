"""`lostconv.run`, `query`, `compare`, `load_instructions` and `apply_remedy`."""

import _thread
import asyncio
import inspect
import json
import os
import threading
from pathlib import Path

import duckdb
import polars as pl
import pytest
from filelock import FileLock

import lostconv as api
from lostconv_assets.api.watcher import PythonWatcher
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.home import Home
from tests.support import stand_ins
from tests.support.provider import Provider, Status
from tests.support.sums import adds_up, configure, forgets, instruction, write_sums

PRICED = "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\nconcurrency = 1"


@pytest.fixture
def no_dagster(monkeypatch, tables_when_read):
    stand_ins.skip_dagster(monkeypatch)


@pytest.mark.slow
def test_a_run_inside_an_event_loop_gives_frames_and_shows_in_the_ui(home, tmp_path, capsys):
    elsewhere, environment = Home(tmp_path / "elsewhere"), dict(os.environ)
    with Provider(adds_up) as good, Provider(forgets) as bad:
        configure(PRICED, good=good, bad=bad)
        config = Path("lostconv.toml").rename("other.toml")

        async def cell():
            places = {"home": elsewhere.root, "config": config}
            return api.run(models=("good", "bad"), instructions=Path(write_sums()), runs=2, **places)

        results = asyncio.run(cell())

    assert results.leaderboard.select("model", "full_performance", "sharded_performance").rows() == [
        ("good", 100, 100),
        ("bad", 100, 0),
    ]
    assert (results.metrics.height, results.conversations.height, results.is_complete) == (6, 24, True)
    [(paid,)] = api.query("select sum(cost_usd) from llm_calls", home=elsewhere.root).rows()
    assert results.cost_usd == pytest.approx(paid)
    assert paid > 0
    assert "12 of 12 conversations" in capsys.readouterr().err
    with open_instance(elsewhere) as instance:
        runs = [
            (each.job_name, each.tags["dagster/partition"], each.is_success) for each in instance.get_runs()
        ]
        assert instance.get_runs()[0].run_config["resources"]["launch"]["config"]["runs"] == 2
    assert runs == [("evaluate_model", "bad", True), ("evaluate_model", "good", True)]
    assert not home.root.exists()
    assert os.environ["LOSTCONV_HOME"] == environment["LOSTCONV_HOME"]


@pytest.mark.slow
def test_a_notebooks_own_open_connection_does_not_hide_the_next_run(home):
    with Provider(adds_up) as provider:
        configure(tested=provider)
        options = {"models": "tested", "instructions": write_sums(), "settings": "full"}
        api.run(runs=1, **options)
        with duckdb.connect(home.warehouse, read_only=True):
            assert api.run(runs=2, **options).conversations.height == 4
            assert api.query("select count(*) from conversations").item() == 4


def test_results_hold_this_runs_models_and_say_when_the_budget_cut_them_short(no_dagster, capsys):
    with Provider(adds_up) as priced, Provider(forgets) as free:
        configure(PRICED, priced=priced, free=free)
        options = {"instructions": write_sums(), "runs": 1}
        assert api.run(models="free", **options).cost_usd is None
        short = api.run(models="priced", budget=0.02, **options)
        assert "Run again" in capsys.readouterr().err
        whole, again = (api.run(models="priced", **options) for _ in range(2))

    assert (short.is_complete, whole.is_complete, again.cost_usd) == (False, True, 0)
    assert 0 < short.cost_usd <= 0.02
    assert short.conversations.filter(pl.col("status") == "unfinished")["score"].is_null().all()
    assert set(whole.conversations["model"]) == set(whole.metrics["model"]) == {"priced"}


def test_the_bar_does_not_count_what_a_stop_left_unfinished(no_dagster, capsys):
    with Provider(adds_up) as priced:
        configure(PRICED, priced=priced)
        short = api.run(models="priced", snapshot="may", instructions=write_sums(), runs=1, budget=0.03)

    n_done = short.conversations.filter(status="completed").height
    *_, last_bar = (line for line in capsys.readouterr().err.splitlines() if line.startswith("priced@may ["))
    assert 0 < n_done < 6
    assert last_bar.endswith(f"] {n_done} of 6 conversations")


def test_an_interrupt_saves_the_calls_in_flight_and_stops(no_dagster):
    async def interrupts(request):
        if len(provider.requests) == 2:
            _thread.interrupt_main()
        while len(provider.requests) < 2:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.6)
        return adds_up(request)

    with Provider(interrupts) as provider:
        configure(tested=provider, other=provider)
        options = {"instructions": write_sums(), "settings": "full", "runs": 2, "concurrency": 1}
        with pytest.raises(KeyboardInterrupt):
            api.run(models=["tested", "other"], **options)
        assert len(provider.requests) == 2
        provider.respond = adds_up
        assert api.run(models=["tested", "other"], **options).is_complete
    assert len(provider.requests) == 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "tested"}, "model: is not a known key. Use `models`"),
        ({"models": []}, "models: must be"),
        ({"runs": 0}, "runs: "),
        ({"instructions": "absent.json"}, "absent.json"),
        ({"config": "absent.toml"}, "absent.toml"),
        ({"instructions": "sums.json", "tasks": "code"}, "no valid instruction for code"),
    ],
)
def test_bad_options_are_refused(no_dagster, options, cause):
    write_sums()
    with pytest.raises(api.InputError, match=cause):
        api.run(**options)


def test_compare_and_query_give_what_the_commands_do(lostconv):
    with Provider(adds_up) as good, Provider(forgets) as bad:
        configure(good=good, bad=bad)
        api.run(models=["good", "bad"], instructions=write_sums(12), settings="sharded", runs=1)
    found = api.compare("good", "bad", tasks="math")
    assert found == json.loads(lostconv("compare", "good", "bad", "--format", "json").out)
    assert api.compare("good", "bad", tasks=None) == found
    assert (found["verdict"], found["judged"]["change"]) == ("regressed", pytest.approx(-100))
    with pytest.raises(api.InputError, match="absent"):
        api.compare("good", "absent")

    odd = api.query("""select model, model, interval 1 day as "a ""gap" from conditions order by 1""")
    assert odd.rows() == [("bad", "bad", "1 day"), ("good", "good", "1 day")]
    for sql in ("select nothing from metrics", "", "select error('late') from range(5)"):
        with pytest.raises(api.InputError):
            api.query(sql)


def test_loading_warns_of_what_it_sets_aside():
    Path("mixed.json").write_text(json.dumps([instruction(0), instruction(1) | {"answer": None}]))
    with pytest.warns(UserWarning, match=r"1 of 2 of mixed@\w+ are set aside:\n  sum-1"):
        assert [each.instruction_id for each in api.load_instructions(Path("mixed.json"))] == ["sum-0"]
    Path("bad.json").write_text(json.dumps([instruction(1) | {"answer": None}]))
    for source in ("bad.json", "absent.json"):
        with pytest.raises(api.InputError):
            api.load_instructions(source)


def test_a_remedy_refuses_what_it_cannot_rewrite():
    chat = [{"role": role, "content": "Hi."} for role in ("user", "assistant", "user")]
    for arguments, cause in (
        (("restate", chat), "Give it a function"),
        (("restated", chat), "no remedy named"),
        (("ask-first", chat[:2]), "ending with the user"),
        (("ask-first", [chat[0], chat[0], chat[0]]), "in turn"),
        (("ask-first", [{"role": "user", "content": [{"type": "text"}]}]), "text messages"),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.apply_remedy(*arguments)
    with pytest.raises(api.Fault, match="ZeroDivisionError"):
        api.apply_remedy("restate", chat, lambda *_: 1 / 0)


def test_each_public_function_documents_its_arguments_with_an_example():
    for name in ("run", "query", "compare", "load_instructions", "score", "Episode", "apply_remedy"):
        public = getattr(api, name)
        assert ">>> " in public.__doc__
        assert [
            each for each in inspect.signature(public).parameters if f"{each}: " not in public.__doc__
        ] == []


def test_an_interrupt_ends_the_wait_for_another_run(no_dagster, home, monkeypatch):
    with Provider(adds_up) as provider:
        configure(tested=provider)
        options = {"models": "tested", "instructions": write_sums(1), "settings": "full"}
        api.run(runs=1, **options)
        [folder] = home.journal.iterdir()
        monkeypatch.setattr(
            PythonWatcher, "say", lambda _, text: "Waiting" in text and _thread.interrupt_main()
        )
        with FileLock(home.locks / f"{folder.name}.lock", thread_local=False) as other_run:
            gives_up = threading.Timer(10, other_run.release)
            gives_up.start()
            with pytest.raises(KeyboardInterrupt):
                api.run(runs=2, **options)
            gives_up.cancel()
            assert other_run.is_locked
    assert len(provider.requests) == 1


def test_a_cost_that_leaves_out_a_model_says_so(no_dagster, capsys):
    with Provider(adds_up) as priced, Provider(adds_up) as unpriced:
        configure(PRICED, priced=priced, unpriced=unpriced)
        results = api.run(models=["priced", "unpriced"], instructions=write_sums(1), settings="full", runs=1)
    assert (results.cost_usd > 0, results.n_unpriced_calls) == (True, 1)
    assert "`cost_usd` leaves out 1 of 2 calls" in capsys.readouterr().err


@pytest.mark.parametrize(
    "held",
    [
        {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "say", "arguments": "210"}}]},
        {"reasoning_content": "It is 210."},
    ],
)
def test_a_reply_that_a_run_cannot_read_is_no_reward_of_0(no_dagster, apples, held):
    message = {"role": "assistant", "content": None} | held
    body = {"model": "m", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    with Provider(lambda _: Status(200, body)) as provider:
        configure(tested=provider)
        results = api.run(models="tested", instructions=write_sums(1), settings="full", runs=1)
    assert results.conversations.select("end_reason", "score").rows() == [("unreadable_reply", None)]

    episode = api.Episode(apples, "full")
    episode.reset()
    for grade in (
        lambda: api.score(apples, message),
        lambda: episode.step(message),
        lambda: asyncio.run(episode.astep(message)),
    ):
        with pytest.raises(api.Fault, match="holds only"):
            grade()
    assert episode.step(message | {"content": "210"}).score == 100


def test_a_remedys_ask_may_run_a_loop_of_its_own_inside_a_notebooks():
    chat = [{"role": role, "content": "Hi."} for role in ("user", "assistant", "user")]

    async def cell():
        return api.apply_remedy("restate", chat, lambda *_: asyncio.run(asyncio.sleep(0, "Greet me.")))

    assert asyncio.run(cell()) == [{"role": "user", "content": "Greet me."}]
