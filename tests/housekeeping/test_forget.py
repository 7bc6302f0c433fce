"""`lostconv forget`."""

import json
import shutil

import pytest

from lostconv_assets.store.models import sql_models
from tests.support.nights import bare_run
from tests.support.sums import rows

BOTH = {"instructions": "sums.json", "settings": ["full", "sharded"], "runs": 1}
SPEND = "select count(*), round(sum(cost_usd), 9) from llm_calls"
CONVERSATIONS = "select conversation_id, grading_id, score from graded_conversations order by all"


def names(lostconv, *kind):
    return [row["name"] for row in json.loads(lostconv("list", *kind, "--format", "json").out)]


def test_it_keeps_the_spend_and_what_is_shared_and_comes_back_with_no_call(lostconv, server):
    bare_run("tested", **BOTH, remedies="ask-first")
    spend, conversations, n_calls = rows(SPEND), rows(CONVERSATIONS), len(server.requests)

    assert "shares with tested+ask-first stays" in lostconv("forget", "tested").out
    assert rows("select setting, remedy from conversations order by 1") == [
        ("full", None),
        ("sharded", "ask-first"),
    ]
    assert (names(lostconv), rows(SPEND)) == (["tested+ask-first"], spend)
    (full_name,) = names(lostconv, "forgotten")
    assert f"forget --undo {full_name}" in lostconv("compare", "tested", "tested+ask-first").err

    assert lostconv("forget", "--undo", full_name).out == "Brought back tested.\n"
    assert (rows(CONVERSATIONS), lostconv("forget", "--undo", "tested").code) == (conversations, 2)
    lostconv("forget", "tested")
    bare_run("tested", **BOTH)
    assert (rows(CONVERSATIONS), len(server.requests)) == (conversations, n_calls)
    assert names(lostconv, "forgotten") == []


@pytest.mark.slow
def test_a_baseline_is_not_forgotten_unasked_and_a_name_does_not_pass_on(lostconv, server):
    bare_run("tested", **BOTH)
    bare_run("tested", **BOTH, temperature=0)
    lostconv("baseline", "tested")
    refused = lostconv("forget", "tested")
    assert (refused.code, "is the baseline for all models" in refused.err) == (2, True)
    assert "stays in force" in lostconv("forget", "tested", "--even-if-pinned").err

    assert "is forgotten" in lostconv("forget", "tested").err
    (cold,) = names(lostconv)
    assert lostconv("compare", "baseline", cold).code == 0


@pytest.mark.slow
@pytest.mark.warehouse_file
def test_every_table_is_as_if_it_had_never_been_run(lostconv, server, home):
    def tables():
        kept = {"llm_calls", "forgotten_conversations", "gradings", "warehouse_info", "launches"}
        ours = (model.name for model in sql_models() if model.name not in kept)
        return {name: rows(f"select columns(*)::varchar from {name} order by all") for name in ours}

    options = BOTH | {"settings": ["full", "sharded", "correction"]}
    bare_run("tested", **options)
    before = tables()
    bare_run("tested", **options | {"runs": 2}, labeller="helper")
    bare_run("other", **options)
    spend = rows(SPEND)
    for name in names(lostconv)[2::-2]:  # the labelled one, then `other`
        forgot = lostconv("forget", name)
        assert (forgot.code, forgot.err) == (0, "")
    assert (tables(), rows(SPEND)) == (before, spend)
    assert lostconv("report").code == 0

    shutil.rmtree(home.parquet)
    bare_run("other", **options)
    assert names(lostconv) == ["other"]
