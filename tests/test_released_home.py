"""A home that the release made opens whole, and its commands run again with no call and the same results.

tests/released/commands.py has the commands, and tests/released/make_home.py made the archive.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import duckdb
import pytest

from tests.released.commands import COMMANDS, StandIns, configure
from tests.support.provider import Provider

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).with_name("released")
TABLES = json.loads((FOLDER / "surface.json").read_text())["tables"]
ABOUT_THE_CODE = {"gradings", "warehouse_info"}
HASH_THE_SCORERS = {"grading_id", "comparison_id"}

# The only model whose replies a mended scorer reads otherwise. The right answer is 12.
MISREAD = "select setting, n_turns, score from conversations where model = 'misread' order by setting"
MISREAD_THEN = [("concat", 1, 0), ("full", 1, 0), ("sharded", 1, 100)]
MISREAD_NOW = [
    ("concat", 1, 100),  # "7 + 5 = 12" was read as 7
    ("full", 1, 100),
    ("sharded", 2, 100),  # "12 + 5 = 17" was read as 12, so the conversation is played on
]
MISREAD_IDS = """
    select unnest([model, condition_id, conversation_id]) from conversations where model = 'misread'
    union select evaluation_id from leaderboard where model = 'misread'
"""
# The math scorer has learnt expressions, and says so to a model labeller. That is another request.
NEW_MATH_LABELLING = "A complete answer to this task is a single number or expression"


@pytest.fixture
def released(home, empty_history, tmp_path, monkeypatch):
    """Unpacks the home, enters the folder that its commands ran in, and gives a copy of its warehouse."""
    shutil.copytree(empty_history, home.dagster)
    with tarfile.open(FOLDER / "home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield shutil.copy(home.warehouse, tmp_path / "released.duckdb")
    sys.modules.pop("released_agent", None)


def run_again(lostconv):
    """Runs every command, and gives the requests that each one sent."""
    sent = {}
    with Provider(StandIns()) as provider:
        configure(provider)
        for name, command in COMMANDS.items():
            result = lostconv(*command.split())
            assert result.code == 0, f"{command}\n{result.err}"
            sent[name], provider.requests = provider.requests, []
    assert not Path("agent_calls.txt").exists()
    return sent


def models_called(sent):
    return [(name, request.body["model"]) for name, requests in sent.items() for request in requests]


def rows(warehouse, sql):
    with duckdb.connect(warehouse, read_only=True) as connection:
        return connection.sql(sql).fetchall()


def assert_same_results(released, today, may_differ=lambda table, column: False):
    """Every released column of every table, in all rows but those of the misread model."""
    assert (rows(released, MISREAD), rows(today, MISREAD)) == (MISREAD_THEN, MISREAD_NOW)
    misread = {value for (value,) in rows(released, MISREAD_IDS)}
    for table in sorted(TABLES.keys() - ABOUT_THE_CODE):
        columns = {
            name: f'round("{name}", 6)::varchar' if kind == "DOUBLE" else f'"{name}"::varchar'
            for name, kind in TABLES[table].items()
            if name not in HASH_THE_SCORERS and not may_differ(table, name)
        }
        if columns:
            query = f"select {', '.join(columns.values())} from {table} order by all"
            then, now = (
                [dict(zip(columns, row, strict=True)) for row in rows(each, query) if misread.isdisjoint(row)]
                for each in (released, today)
            )
            assert now == then, table


@pytest.mark.dagster
def test_the_commands_pay_for_nothing_again_and_give_the_same_results(lostconv, home, released):
    counted = lostconv("query", "select count(*) as n from conversations", "--format", "json")
    assert json.loads(counted.out) == [{"n": 114}]
    assert "6 SHARDED conversations" in lostconv("baseline").out
    sharded = Path("sharded.jsonl").read_text()
    Path("sharded.jsonl").unlink()

    assert models_called(run_again(lostconv)) == [("misread", "misread")]
    assert_same_results(released, home.warehouse)
    assert json.loads(Path("sharded.jsonl").read_text())["shards"] == json.loads(sharded)["shards"]


@pytest.mark.warehouse_file
def test_the_journal_alone_gives_the_same_results(lostconv, home, released):
    home.warehouse.unlink()
    shutil.rmtree(home.cache)
    shutil.rmtree(home.parquet)
    shutil.rmtree(home.nights)  # a night that has its verdict would not be played again

    sent = {
        name: [request for request in requests if NEW_MATH_LABELLING not in request.messages[-1]["content"]]
        for name, requests in run_again(lostconv).items()
    }
    assert models_called(sent) == [("misread", "misread")]

    def may_differ(table, column):
        # The rows are written anew, the new labelling is paid for, and the night is not.
        return column.endswith("_at") or table == "llm_calls" or column == "cost_usd"

    assert_same_results(released, home.warehouse, may_differ)
