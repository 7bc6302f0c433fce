"""Running again does only what is missing, and unlike runs are kept apart."""

import json
import shutil
from pathlib import Path

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.records import Instruction, Shard
from lostconv_assets.runner.speakers import Speaker
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, helps, instruction, rows, run_arguments, write_sums

CALLS_A_RUN = 2 * (1 + 1 + 3)


@pytest.fixture
def provider():
    with Provider(adds_up) as provider:
        configure(tested=provider, other=provider)
        write_sums()
        yield provider


@pytest.mark.slow
def test_more_runs_and_one_more_model_pay_only_for_what_is_new(lostconv, provider):
    lostconv(*run_arguments("--temperature", 0))
    again = lostconv(*run_arguments("--temperature", 0, "--concurrency", 3))
    assert len(provider.requests) == CALLS_A_RUN
    assert "Played 0 conversations and reused 6 from 20" in again.err

    lostconv(*run_arguments("--temperature", 0, runs=2))
    assert len(provider.requests) == 2 * CALLS_A_RUN

    lostconv(*run_arguments("--temperature", 0, "--model", "other", runs=2))
    assert len(provider.requests) == 4 * CALLS_A_RUN
    assert rows("select count(*), count(distinct comparison_id) from leaderboard") == [(2, 1)]


def test_adding_a_helper_pays_again_for_sharded_alone(lostconv, provider):
    with Provider(helps) as helper:
        configure(tested=provider, helper=helper)
        lostconv(*run_arguments())
        result = lostconv(*run_arguments("--helper", "helper"))

    assert result.code == 0
    assert len(provider.requests) == CALLS_A_RUN + 2 * 3
    assert rows("select user_mode, full_performance, sharded_performance from leaderboard order by 1") == [
        ("model", 100, 100),
        ("scripted", 100, 100),
    ]
    assert rows("select count(distinct comparison_id) from leaderboard") == [(2,)]


def test_an_edited_file_is_a_new_set_that_pays_only_for_the_edit(lostconv, provider):
    lostconv(*run_arguments())
    Path("sums.json").write_text(json.dumps([instruction(0) | {"task_id": "renamed"}, instruction(5)]))
    lostconv(*run_arguments())

    assert len(provider.requests) == CALLS_A_RUN * 3 // 2
    assert rows("select n_instructions from metrics where setting = 'full'") == [(2,), (2,)]


def test_an_overridden_prompt_changes_only_the_conditions_that_send_it(lostconv, provider):
    lostconv(*run_arguments())
    Path("mine/math").mkdir(parents=True)
    Path("mine/math/concat.md").write_text("Costs $5, {braces}:\n{{shards}}")
    lostconv(*run_arguments("--prompts", "mine"))

    sent = [request.messages[-1]["content"] for request in provider.requests[CALLS_A_RUN:]]
    assert [text.splitlines()[0] for text in sent] == ["Costs $5, {braces}:"] * 2
    assert rows("select count(*) from metrics where setting = 'concat'") == [(2,)]

    Path("mine/math/concat.md").write_text("No shards")
    assert "{{shards}}" in lostconv(*run_arguments("--prompts", "mine")).err


def test_the_journal_alone_rebuilds_everything_even_with_a_torn_line(lostconv, provider, home):
    lostconv(*run_arguments())
    before = rows("select conversation_id, score from conversations order by 1")
    shutil.rmtree(home.parquet)
    torn = next(home.journal.rglob("*.jsonl"))
    torn.write_bytes(torn.read_bytes()[:-20])

    assert lostconv(*run_arguments()).code == 0

    assert len(provider.requests) == CALLS_A_RUN + 1
    assert rows("select conversation_id, score from conversations order by 1") == before
    assert rows("select count(*) from llm_calls") == [(CALLS_A_RUN,)]


def test_another_served_model_asks_for_a_new_snapshot(lostconv, provider):
    lostconv(*run_arguments())
    provider.served_model = "the-next-version"

    result = lostconv(*run_arguments(runs=2))
    assert result.code == 1
    assert "--snapshot" in result.err
    assert rows("select distinct status from conversations where repetition = 2") == [("unfinished",)]

    assert lostconv(*run_arguments("--snapshot", "next")).code == 0
    assert rows("select snapshot from leaderboard order by 1 nulls first") == [(None,), ("next",)]


def test_stored_ids_do_not_drift():
    model = Model(name="any", id="openai/gpt-4o-mini")
    elsewhere = model.model_copy(update={"name": "alias", "api_key_env": "KEY", "timeout_seconds": 5})
    shards = (Shard(shard_id=1, text="goal"), Shard(shard_id=2, text="fact"))
    pinned = Instruction(instruction_id="any", task="math", shards=shards, fields={"answer": "#### 1"})

    assert Speaker("assistant", model, 1.0, 1000).speaker_id == "548d0861492f471d"
    assert Speaker("assistant", elsewhere, 1.0, 1000).speaker_id == "548d0861492f471d"
    assert pinned.instruction_hash == "19ab7ce5b48ebc59"


def test_condition_and_conversation_ids_do_not_drift(lostconv, provider):
    lostconv(*run_arguments("--limit", 1))

    assert rows("select setting, condition_id, conversation_id from conversations order by 1") == [
        ("concat", "6496a4166c526699", "d82b8480260db18c"),
        ("full", "33e58a8dcf8a24ed", "6b70448018e41f4d"),
        ("sharded", "52451281414c287e", "0cd7beae57db233e"),
    ]


def test_a_conversation_that_is_played_anew_keeps_no_old_answer(lostconv, provider, home):
    lostconv(*run_arguments("--setting", "full"))
    shutil.rmtree(home.journal)
    shutil.rmtree(home.parquet / "transcripts")
    provider.respond = lambda request: "The answer is 1."

    lostconv(*run_arguments("--setting", "full"))

    assert rows("select distinct answer, score from attempts") == [("1", 0)]


def test_a_persona_is_the_assistants_alone_and_headers_are_not_stored(lostconv, provider):
    configure(
        'system_prompt = "Be a bank."\nextra = { extra_headers = { X-Gate = "secret" } }', tested=provider
    )

    lostconv(*run_arguments("--setting", "sharded", "--limit", 1, "--user", "tested"))

    openings = [request.messages[0]["content"] for request in provider.requests]
    assert [opening.startswith("Be a bank.\n\n") for opening in openings] == [True, False, True, False, True]
    assert rows("select extra_json from conditions") == [(None,)]
