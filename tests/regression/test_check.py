"""`lostconv check` in an empty home, with only a baseline file."""

import json
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks.verdicts import nights
from benchmarks.verdicts.world import Simulated
from lostconv_assets.regression.differences import Runs, number_tasks
from lostconv_assets.regression.sequential import Design
from tests.support import booking
from tests.support.booking import Desk, configure_service, trip, write_trips
from tests.support.provider import Provider, Status
from tests.support.sums import adds_up, configure, instruction, rows, run_arguments, write_sums

CHECK = ("check", "--model", "tested", "--baseline", "evals/baseline.json")
FILES = ("--summary", "out/summary.md", "--junit", "out/junit.xml")


@pytest.fixture
def accept(lostconv, monkeypatch, tmp_path):
    """Runs the agent, writes its baseline, and moves to an empty home."""

    def run(instructions, *flags):
        assert lostconv(*run_arguments("--setting", "sharded", *flags, instructions=instructions)).code == 0
        assert lostconv("baseline", "tested", "--out", "evals/baseline.json").code == 0
        monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "empty"))

    return run


@pytest.fixture
def desk(accept):
    with Provider(Desk(booking.prompt)) as tested:
        configure_service(tested)
        accept(write_trips(*map(trip, range(8))))
        tested.requests.clear()
        yield tested


def junit():
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    tests = {test.get("name"): test[0].tag for test in suite}
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == [
        len(tests),
        *(list(tests.values()).count(tag) for tag in ("failure", "error", "skipped")),
    ]
    return tests


@pytest.mark.dagster
@pytest.mark.slow
def test_an_agent_made_worse_under_the_same_version_fails_after_a_pass(lostconv, desk):
    passed = lostconv(*CHECK, *FILES, "--margin", 60)
    assert (passed.code, junit()) == (0, {"no regression": "system-out"})
    assert "The check of tested passed: no change" in passed.out
    assert len(desk.requests) == 8 * 4  # one run settled it

    desk.respond = Desk(booking.hasty)
    assert lostconv(*CHECK, *FILES, "--margin", 60).code == 1
    assert junit() == dict.fromkeys(["no regression", *(f"trip-{number}" for number in range(8))], "failure")
    heading, _, cases, _, first, why, *_ = Path("out/summary.md").read_text().splitlines()
    assert (heading, cases) == ("## The check of `tested` failed: regressed", "### Cases that newly fail")
    assert first.startswith("- `trip-0` went from 100 to 0")
    assert 'At turn 2 it called book before the user had given all that it needs: date is "1 May"' in why
    assert "premature" in lostconv("show", first.split()[-1].strip("`)")).out
    assert rows("select distinct kind from launches") == [("check",)]
    first, second = (each["name"] for each in json.loads(lostconv("list", "--format", "json").out))
    assert json.loads(lostconv("compare", first, second, "--format", "json").out)["confidence"] > 0.9975
    # A sample never stands for the agent's results.
    assert lostconv("baseline", "tested", "--out", "evals/baseline.json").code == 2


def test_a_small_set_is_undecided_which_is_no_pass(lostconv, desk):
    result = lostconv(*CHECK, *FILES, "--runs", 1)
    assert (result.code, junit()) == (0, {"no regression": "skipped"})
    for said in (
        "did not decide: undecided",
        "A drop of 43.7 points is not ruled out",
        "About 46 more cases",
    ):
        assert said in result.out
        assert said in Path("out/summary.md").read_text()
    assert lostconv(*CHECK, *FILES, "--runs", 1, "--require-verdict").code == 1
    assert junit() == {"no regression": "skipped", "a verdict is required": "failure"}


def test_the_number_of_further_cases_is_the_least_that_decides():
    def verdict(n):
        runs = Runs.of([[100.0]] * n)
        design = Design(number_tasks(["tools"] * n), runs, 5, 5.0, "seed")
        *_, last = design.sample(lambda look: Runs.of([[100.0] * look.runs] * len(look.rows)))
        return last.verdict, design.n_more_to_decide(last.look, Runs.of([[100.0] * 5] * len(last.look.rows)))

    n_more = verdict(8)[1]
    assert [verdict(7 + n_more)[0], verdict(8 + n_more)[0]] == ["undecided", "no change"]


def test_a_floor_fails_what_the_verdict_cannot(lostconv, desk):
    desk.respond = Desk(
        lambda chat: booking.refunding(chat) if "3 May" in str(chat.said) else booking.prompt(chat)
    )
    assert lostconv(*CHECK, "--runs", 1, "--min-performance", 87.5).code == 0
    result = lostconv(*CHECK, *FILES, "--runs", 1, "--min-performance", 90)
    assert (result.code, junit()) == (1, {"no regression": "skipped", "minimum performance": "failure"})
    assert "it called refund though that is forbidden" in result.out
    assert "may be by chance" in result.out


@pytest.mark.parametrize("broken_by", ["Book me", "3 May"])
def test_an_agent_that_breaks_has_no_verdict_and_fails(lostconv, desk, broken_by):
    works = desk.respond
    desk.respond = lambda sent: Status(500, "Oh no.") if broken_by in sent.body["message"] else works(sent)
    assert (lostconv(*CHECK, *FILES, "--runs", 1).code, junit()) == (1, {"no regression": "error"})
    summary = Path("out/summary.md").read_text()
    assert "- `trip-0` went from 100 to no score" in summary
    assert "Oh no." in summary


def test_a_second_try_does_not_hide_an_agent_that_often_breaks(lostconv, desk):
    works, broke = desk.respond, set()

    def breaks_once_a_case(sent):
        if "May" in (message := sent.body["message"]) and message not in broke and len(broke) < 4:
            return broke.add(message) or Status(500, "Oh no.")
        return works(sent)

    desk.respond = breaks_once_a_case
    result = lostconv(*CHECK, *FILES, "--runs", 1, "--margin", 60)
    assert (result.code, junit()) == (1, {"no regression": "system-out", "few faults": "error"})
    assert "4 of 8 conversations failed and were tried again" in result.out


def test_a_stopped_check_does_not_promise_to_go_on(lostconv, desk):
    desk.respond = lambda sent: Status(429)
    result = lostconv(*CHECK, "--runs", 1)
    assert (result.code, "go on from here" in result.out) == (1, False)
    assert "starts from the beginning" in result.out


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def test_what_could_not_be_compared_is_refused_before_any_call(lostconv, desk):
    def refusal(*flags):
        result = lostconv(*CHECK, *FILES, *flags)
        assert (result.code, desk.requests, junit()) == (2, [], {"no regression": "error"})
        return " ".join(result.err.split())

    assert "write 80, not 0.8" in refusal("--min-performance", 0.8)
    assert "cannot leave it out" in refusal("--setting", "full")
    assert "The experiment does not match" in refusal("--play-on")
    config = Path("lostconv.toml").read_text()
    Path("lostconv.toml").write_text(f"{config}[defaults]\nlimit = 2")
    assert "would leave cases of the baseline unchecked: trip-2" in refusal()
    assert lostconv(*CHECK, "--limit", 2, "--dry-run").code == 0
    Path("lostconv.toml").write_text(config)
    edit("trips.json", '"expected_calls"', '"expected"')
    assert "now set aside, and would go unchecked: trip-0" in refusal()
    write_trips(*map(trip, range(9)))
    assert "the baseline lacks trip-8" in refusal()
    write_trips(*map(trip, range(8)))

    edit("evals/baseline.json", '"scorer_version": "tools/1"', '"scorer_version": "tools/0"')
    edit("evals/baseline.json", '"grading_id": "', '"grading_id": "old')
    said = refusal()
    assert "The grading of tools differs" in said
    assert "`lostconv baseline NAME --out evals/baseline.json`" in said
    edit("evals/baseline.json", "{", "<<<<<<< HEAD\n{")
    assert "is not a baseline file, or is damaged" in refusal()


def test_a_task_that_no_longer_fits_the_context_is_not_dropped(lostconv, accept):
    write_trips(instruction(0), trip(system_prompt="Be kind. " * 600))
    with Provider(lambda request: "The answer is 210.") as tested:
        configure(tested=tested)
        accept("trips.json")
        configure("context_tokens = 1200", tested=tested)
        result = lostconv(*CHECK)
    assert (result.code, "no longer fit the model's context: trip-0" in result.err) == (2, True)


def test_the_file_has_a_line_a_case_and_no_transcript_or_absolute_path(lostconv, desk, tmp_path, monkeypatch):
    text = Path("evals/baseline.json").read_text()
    assert json.loads(text)["instructions"] == "../trips.json"
    assert (
        sum('"instruction_id": "trip-' in line and '"scores": [100.0]' in line for line in text.splitlines())
        == 8
    )
    assert not any(part in text for part in ("Oslo", "booked", str(tmp_path)))
    Path("evals/baseline.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "That is the most" in lostconv(*CHECK, "--dry-run").out

    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "home"))
    assert "is not replaced" in lostconv("baseline", "tested", "--out", "trips.json").err
    assert "Nothing is pinned" in lostconv("baseline").out


def test_a_criterion_that_is_not_met_is_the_reason(lostconv, accept):
    def rules(is_met):
        return lambda request: json.dumps({"criteria": [{"id": 1, "reason": "It is curt.", "met": is_met}]})

    with Provider(booking.as_model(booking.prompt)) as tested, Provider(rules(True)) as judge:
        configure(tested=tested, judge=judge)
        accept(write_trips(trip(rubric="It is polite.")), "--judge", "judge")
        assert "The grading of tools differs" in lostconv(*CHECK).err
        judge.respond = rules(False)
        result = lostconv(*CHECK, "--judge", "judge", "--runs", 1)
    assert "Not met: It is polite. It is curt." in result.out


def test_a_stored_run_is_not_reused_and_the_models_text_stays_text(lostconv, accept, monkeypatch, home):
    with Provider(adds_up) as tested:
        configure(tested=tested)
        accept(write_sums(8))
        monkeypatch.setenv("LOSTCONV_HOME", str(home.root))
        tested.respond = lambda request: "Hm ``</failure> @all\x1b\ufffe\n::error::[x](y)?"
        result = lostconv(*CHECK, *FILES)
    assert (result.code, junit()["sum-0"]) == (1, "failure")
    assert "\n::" not in result.out
    quoted = "``` It gave no answer. Its last reply was: Hm ``</failure> @all\\x1b\ufffd ::error::[x](y)? ```"
    assert f"  - {quoted}\n" in Path("out/summary.md").read_text()


@pytest.mark.parametrize(("n_cases", "baseline_runs"), [(12, 1), (40, 3)])
def test_an_unchanged_agent_seldom_fails(n_cases, baseline_runs):
    make = partial(Simulated.one_task, n=n_cases, mean=0.7, concentration=1.5)
    tally = nights.simulate(make, nights.unchanged, 500, 1, 0, baseline_runs)
    assert tally.share("regressed") <= 0.01
    broken = nights.simulate(make, lambda random, model, design: np.zeros((n_cases, 5)), 50, 1, 0, 10)
    assert broken.share("regressed") > 0.9
