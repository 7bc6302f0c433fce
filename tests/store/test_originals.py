"""Deleting `parquet/` loses nothing that the journal cannot make again."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.store import tables
from lostconv_assets.store.launch_table import LAUNCHES
from lostconv_assets.store.originals import keep_originals
from lostconv_assets.store.warehouse import publish
from tests.support.logs import log, write_logs
from tests.support.sums import rows, write_sums

RELEASED = Path(__file__).parents[1] / "released" / "home.tar.xz"
SCORES = "select instruction_id, score from conversations order by all"
KILLED_AT_EACH_STEP = """
import os, signal
from lostconv_assets.home import Home
from lostconv_assets.store import originals

home = Home.from_environment()
originals.read_frame = lambda path: originals.pl.DataFrame() if path.exists() else None  # Polars cannot fork
replace, die = os.replace, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
steps = {"chmod": die, "fsync": die, "replace": die, "after replace": lambda *paths: die(replace(*paths))}
for step in [*steps] * 100:
    if not (child := os.fork()):
        setattr(os, step.split()[-1], steps[step])
        originals.keep_originals(home)
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
    print(step)
"""


@pytest.fixture
def load(lostconv):
    write_sums()
    return lambda *logs: lostconv("import", write_logs("logs.jsonl", *logs), "--instructions", "sums.json")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")


def test_imports_come_back_without_the_files_that_they_came_from(load, lostconv, home):
    load(log("a", ("210", 1.0)))
    shutil.rmtree(home.parquet)
    Path("sums.json").unlink()

    assert "Exported 1 conversation" in lostconv("export", "out.jsonl").out
    assert rows(SCORES) == [("sum-0", 100)]


def test_a_later_import_joins_those_that_were_deleted_from_parquet(load, home):
    load(log("a", ("210", 1.0)))
    shutil.rmtree(home.parquet)
    load(log("b", ("212", 1.0), number=1))
    assert rows(SCORES) == [("sum-0", 100), ("sum-1", 100)]


def test_logs_that_an_earlier_release_started_anew_replace_none(load, home):
    load(log("a", ("210", 1.0)))
    [path] = tables.LOGS.files(home)
    tables.LOGS.write(path, [row | {"conversation_id": "later"} for row in tables.LOGS.read(path)])
    keep_originals(home)
    assert len(tables.LOGS.read(home.imports / path.relative_to(home.parquet))) == 2


def test_the_table_of_launches_comes_back(home):
    path = LAUNCHES.path(home, "all")
    LAUNCHES.write(path, [{"run_id": "first"}])
    keep_originals(home)
    shutil.rmtree(home.parquet)
    keep_originals(home)
    assert LAUNCHES.read(path, ["run_id"]) == [{"run_id": "first"}]


def test_a_damaged_copy_is_mended_from_the_other(load, home):
    load(log("a", ("210", 1.0)))
    [working] = tables.LOGS.files(home)
    original, whole = home.imports / working.relative_to(home.parquet), working.read_bytes()
    for path in (working, original):
        path.write_bytes(whole[:20] + bytes(20) + whole[40:])
        keep_originals(home)
        assert working.read_bytes() == original.read_bytes() == whole

    working.unlink()
    original.write_bytes(b"")
    with pytest.raises(LostconvError, match=r"imports/logs/.* is damaged .* Restore it from a backup"):
        keep_originals(home)


@pytest.mark.slow
def test_a_released_home_keeps_its_imports_though_killed_at_every_step(released, home):
    queries = [
        "select conversation_id, instruction_id, score from conversations where origin = 'imported'",
        "select night, model, verdict from nightly_verdicts",
        "select instruction_set, instruction_hash from instructions",
        "select call_id, conversation_id, cost_usd from llm_calls",
    ]
    before = [rows(f"{query} order by all") for query in queries]
    stored = {path: path.read_bytes() for path in home.parquet.rglob("*.parquet")}

    killed = subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP], capture_output=True, check=True)
    assert len(killed.stdout.splitlines()) == 4 * len(
        [*home.imports.rglob("*.parquet"), "the nights' verdicts"]
    )
    assert {path: path.read_bytes() for path in stored} == stored
    shutil.rmtree(home.parquet)

    [warning] = publish(home).warnings
    assert all(before)
    assert [rows(f"{query} order by all") for query in queries] == before
    assert "Conversations that were paid for are missing from the results" in warning


@pytest.mark.slow
def test_the_first_publish_of_a_released_home_keeps_its_imports_and_warns_of_nothing(released, home):
    assert publish(home).warnings == ()
    assert len(list(home.imports.glob("logs/*/*/*.parquet"))) == 1
