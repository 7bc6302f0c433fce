"""What a kill leaves is removed, and what a live process holds is not."""

import os
import subprocess
import sys

from lostconv_assets.home import replacing
from lostconv_assets.llm.budget import Budget
from lostconv_assets.store.leftovers import remove_leftovers
from lostconv_assets.store.warehouse import publish

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from lostconv_assets.home import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(9)
"""


def kill_while_writing(path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path], check=False)
    [draft] = path.parent.glob(".*.draft")
    return draft


def age(*paths):
    for path in paths:
        os.utime(path, (0, 0))


def test_a_publish_removes_only_the_drafts_that_nobody_is_writing(home, tables_when_read):
    killed = kill_while_writing(home.baselines / "general.json")
    old, recent = (home.baselines / f".{name}.draft" for name in ("old", "of-an-earlier-release"))
    old.touch()
    recent.touch()
    with replacing(home.nights / "night.json") as live:
        live.write_text("whole")
        age(old, live)
        publish(home)
    assert [each.exists() for each in (killed, old, recent)] == [False, False, True]
    assert (home.nights / "night.json").read_text() == "whole"


def test_in_a_users_folder_the_next_write_removes_only_our_drafts(tmp_path):
    killed, theirs = kill_while_writing(tmp_path / "out" / "logs.jsonl"), tmp_path / "out" / ".letter.draft"
    theirs.touch()
    age(theirs)
    with replacing(tmp_path / "out" / "logs.jsonl") as draft:
        draft.write_text("whole")
    assert (killed.exists(), theirs.exists()) == (False, True)


def test_a_ledger_stays_while_a_batch_of_its_launch_is_out(home):
    ledger, batch = home.ledgers / "launch-waiting", home.batches / "model" / "launch-waiting.1.json"
    Budget(1, ledger).write_off(0.5)
    age(*home.ledgers.rglob("*"))
    batch.parent.mkdir(parents=True)
    batch.touch()

    remove_leftovers(home)
    assert ledger.exists()

    batch.unlink()
    remove_leftovers(home)
    assert not ledger.exists()


def test_only_the_ledgers_of_launches_that_have_ended_are_removed(home):
    budgets = {name: Budget(1, home.ledgers / name) for name in ("launch-live", "launch-ended", "night-1")}
    for name in budgets:
        budgets[name].write_off(0.5)
    del budgets["launch-ended"], budgets["night-1"]
    age(*home.ledgers.rglob("*"))
    Budget(1, home.ledgers / "launch-between-steps").write_off(0.5)

    remove_leftovers(home)

    assert {path.name for path in home.ledgers.iterdir()} == {
        "launch-live",
        "launch-between-steps",
        "night-1",
    }
