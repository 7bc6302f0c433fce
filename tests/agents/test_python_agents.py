"""Python code that makes tool calls."""

from pathlib import Path

import pytest

from tests.support import booking
from tests.support.booking import trip, write_trips
from tests.support.sums import rows, run_arguments

MODULE = "tests.support.booking_agents"


def run(lostconv, name, *flags, more=""):
    Path("lostconv.toml").write_text(f'[models.tested]\ncallable = "{MODULE}:{name}"\nversion = "1"\n{more}')
    write_trips()
    return lostconv(*run_arguments("--setting", "sharded", *flags, instructions="trips.json"))


@pytest.fixture
def agents():
    from tests.support import booking_agents

    booking_agents.SEEN.clear()
    return booking_agents


@pytest.mark.parametrize("name", ["with_tools", "without_tools"])
def test_a_function_gets_the_results_of_its_calls(lostconv, agents, name):
    assert run(lostconv, name).code == 0
    assert rows("select score from conversations") == [(100,)]
    assert rows("select turn, name, result from tool_calls order by position") == [
        (2, "search", '{"trains": ["9:00", "11:30"]}'),
        (5, "book", '{"status": "ok"}'),
    ]
    assert ([trip()["tools"]] * 7 if name == "with_tools" else []) == agents.SEEN


def test_a_class_reports_its_calls_and_keeps_its_instance(lostconv, agents):
    assert run(lostconv, "Reporting").code == 0
    assert rows(
        "select score, list(outcome order by position) from conversations, tool_calls group by 1"
    ) == [(100, ["read_only", "expected"])]
    assert len(agents.SEEN) == 1


@pytest.mark.parametrize(("more", "n_taken_in"), [("", 7), ("keeps_session = true", 1)])
def test_after_a_fault_a_class_gets_the_history_unless_it_keeps_a_session(
    lostconv, agents, monkeypatch, more, n_taken_in
):
    careful = booking.careful
    monkeypatch.setattr(booking, "careful", lambda chat: careful(chat) if len(chat.said) < 3 else 1 / 0)
    assert run(lostconv, "Reporting", more=more).code == 1
    monkeypatch.setattr(booking, "careful", careful)
    assert run(lostconv, "Reporting", more=more).code == 0
    # Both begin with the system prompt.
    assert [len(history) for history in agents.SEEN] == [1, n_taken_in]
    assert rows("select score from conversations") == [(100,)]


@pytest.mark.parametrize(("flags", "label"), [([], "version"), (["--snapshot", "may"], "snapshot")])
def test_a_run_says_that_reused_conversations_do_not_test_the_agent(lostconv, agents, flags, label):
    first, second = (run(lostconv, "Reporting", *flags).err for _ in range(2))
    assert "as it is now" not in first
    assert f"do not test tested as it is now. If it has changed since, give it a new {label}" in second


def test_a_remedy_is_refused_for_a_class_that_keeps_a_session(lostconv):
    result = run(lostconv, "Reporting", "--remedy", "ask-first", more="keeps_session = true")
    assert (result.code, "cannot reach" in result.err) == (2, True)
