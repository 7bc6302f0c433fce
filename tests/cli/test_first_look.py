"""The default set of the local model, and what `run` prints for it."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.first_look.__main__ import CANDIDATES
from lostconv import load_instructions
from lostconv_assets.api.launcher import prepare
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.config.file import load_config
from lostconv_assets.instructions.sets import FIRST_LOOK_FOLDER, load_set
from tests.support.provider import Completion, Provider
from tests.support.sums import configure, rows, run_arguments


@pytest.mark.parametrize(
    ("flags", "toml", "expected"),
    [
        ({}, "", "first-look"),
        ({"tasks": ["code"]}, "", "first-look"),
        ({"tasks": ["code", "summary"]}, "", "starter"),
        ({"instructions": ["starter"]}, "", "starter"),
        ({}, '[defaults]\ninstructions = ["starter"]', "starter"),
        ({}, '[defaults]\nmodels = ["gpt-6-luna"]', "starter"),
    ],
)
def test_it_is_the_default_only_for_the_model_and_tasks_that_it_was_made_for(home, flags, toml, expected):
    Path("lostconv.toml").write_text(toml)
    launch, _ = prepare(None, flags, home, load_config(), TerminalWatcher())
    assert launch.options.instructions == [expected]


def test_it_holds_valid_candidates_as_they_were_written():
    chosen = [line for file in FIRST_LOOK_FOLDER.iterdir() for line in file.read_text().splitlines()]
    assert set(chosen) < set(CANDIDATES.read_text().splitlines())
    assert len(load_instructions("first-look")) == len(chosen)


def test_starter_keeps_its_content(home):
    assert load_set("starter", home).content_id == "58264a10e3f1bc5c"


def run_queries(lostconv, over_several_turns):
    records = map(json.loads, (FIRST_LOOK_FOLDER / "database.jsonl").read_text().splitlines())
    answers = {each["fully_specified_question"]: each["reference_sql"] for each in records}

    def respond(request):
        said = request.messages[-1]["content"]
        known = [answer for question, answer in answers.items() if question in said]
        return known[0] if known else over_several_turns

    with Provider(respond) as tested:
        configure(tested=tested)
        return lostconv(*run_arguments("--task", "database", instructions="first-look")).out


def test_it_prints_the_difference_then_an_example_then_the_next_command(lostconv):
    printed = run_queries(lostconv, "[red]\x1b[2J " + "Well. " * 50 + "```sql\nSELECT 999\n```")
    parts = ["100.0 points lower", "it is right", "it is wrong", "FULL results alone", "lostconv report"]
    places = [printed.index(part) for part in parts]
    assert places == sorted(places)
    assert re.search(r"Model +\[red\]\\x1b\[2J Well.* \[\.\.\.\] .*SELECT 999", printed)
    won, lost = (
        rows(f"select instruction_id, setting, score from conversations where conversation_id ^@ '{each}'")
        for each in re.findall(r"lostconv show (\w+)", printed)
    )
    assert (won, lost) == ([(won[0][0], "full", 100)], [(won[0][0], "sharded", 0)])


def test_a_reply_that_was_cut_off_is_no_example(lostconv):
    printed = run_queries(lostconv, Completion("SELECT", finish_reason="length"))
    assert "100.0 points lower" in printed
    assert "For example" not in printed
