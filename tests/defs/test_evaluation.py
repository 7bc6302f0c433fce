"""Green means done: what a model's run shows in the UI agrees with what is stored."""

import json
import shlex
import time
from pathlib import Path

import dagster as dg
import pytest

from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.defs.completeness import KEY as RUN_IS_COMPLETE
from lostconv_assets.defs.instructions import SOURCES
from lostconv_assets.defs.jobs import JOB_NAME
from tests.defs.conftest import seen
from tests.support.provider import Provider, Status
from tests.support.sums import adds_up, configure, forgets, rows, run_arguments, write_sums

pytestmark = pytest.mark.slow
PRICED = "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\nconcurrency = 1"
SUMS = {"instructions": ["sums.json"], "runs": 2}
CONVERSATION_ASSETS = {"transcripts", "extracted_answers", "scores"}


@pytest.fixture
def provider():
    with Provider(adds_up) as provider:
        configure(PRICED, tested=provider, other=provider)
        with Path("lostconv.toml").open("a") as file:
            file.write(PRICED)
        write_sums()
        yield provider


def count(sql):
    return rows(f"select count(*) from {sql}")[0][0]


def test_a_run_turns_green_only_what_it_made_with_the_counts_of_the_warehouse(launch, provider):
    launch(JOB_NAME, "tested", **SUMS)
    run = launch(JOB_NAME, "tested", **SUMS | {"runs": 1})

    assert (run.status, run.failures) == ("SUCCESS", [])
    assert run.planned <= run.green.keys()
    assert run.green.keys() - run.planned == {"custom_shards", "instruction_sets", "nightly_verdicts"}
    assert not run.green.keys() & {*SOURCES, "released_shards", "generated_shards", "nights"}
    counts = {name: metadata["dagster/row_count"] for name, metadata in run.green.items()}
    assert {counts.pop(name) for name in ("custom_shards", "instruction_sets", "validated_shards")} == {2}
    assert (counts.pop("transcripts"), counts.pop("scores"), count("conversations")) == (12, 12, 12)
    assert counts.pop("extracted_answers") == count("turns where label is not null")
    assert counts == {table: count(table) for table in counts}
    assert run.green["transcripts"]["run_planned"] == 6
    types = {each.name: each.type for each in run.green["metrics"]["dagster/column_schema"].columns}
    assert (types["model"], types["performance"], types["n_failed"]) == ("VARCHAR", "DOUBLE", "BIGINT")
    # A scripted user and rules give these nothing to measure, and nothing has been verified.
    assert not run.checks.keys() & {
        "few_labels_fall_back",
        "no_row_failed_verification",
        "no_model_has_regressed",
    }
    assert run.checks["run_is_complete"] and run.checks["few_attempts_lack_an_answer"]


def test_a_run_that_its_budget_stops_fails_at_the_step_that_can_resume_it(launch, provider):
    stopped = launch(JOB_NAME, "tested", **SUMS, budget=0.05)

    [failure] = stopped.failures
    assert "raise `budget`" in failure and "--" not in failure
    assert (stopped.status, stopped.checks["run_is_complete"]) == ("FAILURE", False)
    assert not stopped.green.keys() & CONVERSATION_ASSETS
    assert stopped.green["conversations"]["dagster/row_count"] == count("conversations") == 12
    assert (
        stopped.observed["transcripts"]["dagster/row_count"] == count("conversations where n_turns > 0") < 12
    )
    assert stopped.observed["scores"]["unfinished"] == count("conversations where status = 'unfinished'")

    # Whatever part of it is run again, none passes while work is left.
    n_calls = len(provider.requests)
    assert launch([RUN_IS_COMPLETE], tags={"dagster/partition": "tested"}).status == "FAILURE"
    assert launch(["warehouse_info"]).checks["run_is_complete"] is False
    alone = launch(["scores"], "tested")
    assert (alone.status, alone.green.keys() & CONVERSATION_ASSETS) == ("FAILURE", set())
    assert "Of 12 conversations" in alone.failures[0]
    assert len(provider.requests) == n_calls


def test_a_model_that_refuses_every_call_has_no_transcripts_and_the_run_says_why(launch, provider):
    provider.respond = lambda _: Status(401, b'{"error": {"message": "Incorrect key"}}')
    run = launch(JOB_NAME, "tested", **SUMS)

    assert (run.status, run.green.keys() & CONVERSATION_ASSETS) == ("FAILURE", set())
    assert "Incorrect key" in run.failures[0]
    assert run.observed["transcripts"]["dagster/row_count"] == 0


def test_scores_alone_grades_what_the_model_ran(launch, provider):
    assert "No launch of tested is on record" in launch(["scores"], "tested").failures[0]
    launch(JOB_NAME, "tested", **SUMS)
    n_calls = len(provider.requests)
    run = launch(["scores"], "tested")

    assert (run.status, run.green.keys()) == ("SUCCESS", {"scores"})
    assert [run.green["scores"][name] for name in ("dagster/row_count", "unfinished")] == [12, 0]
    assert len(provider.requests) == n_calls


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("tested", {"instructions": ["sumz.json"]}, "sumz.json"),
        ("tested", SUMS | {"runs": 0}, "runs: "),
        (None, SUMS, "No model is chosen"),
    ],
)
def test_a_mistake_in_the_launchpad_fails_one_step_in_words(launch, provider, model, options, cause):
    run = launch(JOB_NAME, model, **options)

    [failure] = run.failures
    assert cause in failure and "Stack Trace" not in failure
    assert (run.green.keys() & CONVERSATION_ASSETS, provider.requests) == (set(), [])


def test_the_whole_lineage_runs_for_one_model_and_leaves_out_what_is_not_asked_for(launch, provider):
    run = launch([], "tested", **SUMS)

    assert (run.status, run.failures) == ("SUCCESS", [])
    assert run.planned - run.green.keys() == {
        *(*SOURCES, "released_shards", "generated_shards", "verified_shards", "nights", "blame_replays")
    }
    assert run.green["report"]["open"].endswith("/report/index.html")


def test_an_asset_on_its_own_does_its_work_or_fails(launch, shared_data, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", "empty")
    assert "test.jsonl is missing" in launch(["gsm8k"]).failures[0]
    assert "`resources: shard_run: config`" in launch(["generated_shards"]).failures[0]
    assert "nothing to do at night" in launch(["nights"]).failures[0]
    monkeypatch.setenv("LOSTCONV_SOURCES", str(shared_data / "sources"))
    assert launch(["gsm8k"]).green["gsm8k"]["dagster/row_count"] == 1319


def test_the_runs_of_a_backfill_share_one_budget(launch, provider):
    options = {"instructions": ["sums.json"], "runs": 1, "settings": ["full"], "budget": 0.022}
    runs = [
        launch(JOB_NAME, model, tags={"dagster/backfill": "b"}, **options) for model in ("tested", "other")
    ]

    assert [run.status for run in runs] == ["SUCCESS", "FAILURE"]
    assert rows("select count(distinct launch_id), sum(cost_usd) <= 0.022 from launches") == [(1, True)]


def test_previews_tell_rows_apart_and_each_model_has_figures_to_plot(launch, provider):
    provider.respond = forgets
    launch(JOB_NAME, "tested", **SUMS, temperature=0.5)
    run = launch(JOB_NAME, "tested", **SUMS, remedies=["user-turns-only"])

    shown = [record.data for record in run.green["leaderboard"]["results"].records]
    assert {(row["remedy"], row["temperature"]) for row in shown} == {
        *((None, 0.5), (None, 1.0), ("user-turns-only", 1.0))
    }
    for table in ("metrics", "remedies", "launches"):
        records = run.green[table]["results"].records
        assert len({repr(each.data) for each in records}) == count(table) > 0
    plotted = {name: value for name, value in run.green["leaderboard"].items() if isinstance(value, float)}
    assert sorted(value for name, value in plotted.items() if "sharded_performance" in name) == [0, 0, 100]
    assert sum("sharded_unreliability" in name for name in plotted) == 3


@pytest.mark.dagster
def test_the_ui_can_terminate_a_run_that_a_command_launched(lostconv, instance, provider):
    def terminates(request):
        if len(provider.requests) == 2:
            instance.run_launcher.terminate(instance.get_runs(limit=1)[0].run_id)
        time.sleep(0.5)
        return adds_up(request)

    provider.respond = terminates
    assert lostconv(*run_arguments(runs=20)).code == 1

    run = seen(instance, instance.get_runs(limit=1)[0].run_id)
    assert (run.status, run.green.keys() & CONVERSATION_ASSETS) == ("CANCELED", set())
    assert rows("select outcome, n_calls from launches") == [("cancelled", len(provider.requests))]
    assert count("llm_calls") == len(provider.requests) < 100


@pytest.mark.dagster
def test_a_reviewer_can_repeat_a_launch_from_its_row(lostconv, provider, monkeypatch, tmp_path):
    with Path("lostconv.toml").open("a") as file:
        file.write('\n[models.other.extra]\ntop_p = 0.5\nextra_headers = { x-key = "SECRET" }\n')
        file.write('[defaults]\ntemperature = 0.3\nplay_on = true\nsettings = ["sharded", "full"]\n')
    lostconv(*run_arguments("--limit", 1, model="other"))
    [(command, config, versions, row)] = rows(
        "select command, config_json, versions_json, launches::varchar from launches"
    )
    played = rows("select conversation_id, score from conversations order by all")
    assert "SECRET" not in row
    assert json.loads(versions)["dagster"] == dg.__version__
    assert rows("select outcome, n_calls, round(cost_usd, 6) from launches") == rows(
        "select 'complete', count(*), round(sum(cost_usd), 6) from llm_calls"
    )

    table = json.loads(config)["models"]["other"]
    lines = [f"extra.{key} = {value}" for key, value in table.pop("extra").items()]
    lines += [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    Path("lostconv.toml").write_text("\n".join(["[models.other]", *lines]))
    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "reviewer"))
    assert lostconv(*shlex.split(command)[1:]).code == 0
    assert rows("select conversation_id, score from conversations order by all") == played


def test_grading_a_smaller_plan_does_not_clear_a_run_that_is_incomplete(launch, provider):
    launch(JOB_NAME, "tested", instructions=["sums.json"], settings=["full"], runs=3, budget=0.022)
    smaller = launch(["scores", "warehouse_info"], "tested", runs=1)

    assert ("scores" in smaller.green, smaller.checks["run_is_complete"]) == (True, False)


@pytest.mark.dagster
def test_verifying_can_be_terminated_and_generates_nothing(lostconv, instance, provider):
    def terminates(request):
        if len(provider.requests) == 2:
            instance.run_launcher.terminate(instance.get_runs(limit=1)[0].run_id)
        time.sleep(0.5)
        return adds_up(request)

    provider.respond = terminates
    assert lostconv("shard", "--instructions", "sums.json", "--verify", "tested").code == 1

    run = seen(instance, instance.get_runs(limit=1)[0].run_id)
    assert (run.status, run.green.keys() & {"generated_shards", "verified_shards"}) == ("CANCELED", set())
    assert run.green["llm_calls"]["dagster/row_count"] == len(provider.requests) < 40


@pytest.mark.parametrize(("model", "expected"), [(EMBEDDED_MODEL, "first-look"), ("gpt-6-luna", "starter")])
def test_the_default_set_suits_the_model(launch, model, expected):
    run = launch(["custom_shards"], tags={"dagster/partition": model}, tasks=["actions"])
    assert run.status == "SUCCESS"
    assert list(run.green["custom_shards"]["sets"]) == [expected]
