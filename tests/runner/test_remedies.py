"""Remedies, against assistants whose habits predict the result."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from lostconv_assets.conversation.remedies.registry import remedies
from lostconv_assets.prompts import Prompts
from tests.support import habits
from tests.support.habits import PRICES, is_remedy_call, write_baskets
from tests.support.playing import play
from tests.support.provider import Completion, Provider, Status
from tests.support.sums import configure, rows, run_arguments

REMEDIES = ("user-turns-only", "restate", "restart", "ask-first", "memory", "reset")


@pytest.fixture
def tested():
    with Provider(habits.clings) as provider:
        configure(PRICES, tested=provider)
        write_baskets()
        yield provider


@pytest.mark.slow
def test_each_remedy_gives_what_the_habit_predicts(lostconv):
    write_baskets(6)
    with (
        Provider(habits.clings) as clings,
        Provider(habits.forgets) as forgets,
        Provider(habits.perfect) as perfect,
    ):
        configure(PRICES, clings=clings, forgets=forgets, perfect=perfect)
        experiment = ("--experiment", "remedies", "--task", "math")
        play(*run_arguments(*experiment, "--model", "perfect", model="forgets", runs=2))
        result = lostconv(*run_arguments(*experiment, model="clings", runs=2))

    assert result.code == 0, result.err
    found = rows("select model, remedy, plain_performance, remedy_performance, gap_closed from remedies")
    assert {row[:2]: row[2:] for row in found} == {
        **{(model, remedy): (0, 100, 100) for model in ("clings", "forgets") for remedy in REMEDIES},
        ("forgets", "ask-first"): (0, 0, 0),  # asking does not bring the middle back
        **{("perfect", remedy): (100, 100, None) for remedy in REMEDIES},
    }
    assert rows("select count(*), count(remedy), min(performance) from metrics where setting = 'full'") == [
        (3, 0, 100)
    ]
    assert rows(
        "select count(distinct comparison_id), count(*), count(distinct remedy), min(full_performance)"
        " from leaderboard"
    ) == [(1, 21, 6, 100)]
    for table in ("conditions", "conversations", "metrics", "instruction_metrics", "evaluations"):
        assert {name for (name,) in rows(f"select remedy from {table}")} == {None, *REMEDIES}
    assert "Remedies in SHARDED" in result.out
    assert "SHARDED + memory" in result.out
    assert "100% " in result.out and "100% (" not in result.out  # too few instructions for an interval

    spent = dict(
        rows(
            "select remedy, [sum(prompt_tokens + completion_tokens) / 12, sum(llm_calls.cost_usd) / 12]"
            " from llm_calls join conversations using (conversation_id)"
            " where conversations.model = 'clings' and setting = 'sharded' group by remedy"
        )
    )
    for remedy, *extras in rows(
        "select remedy, extra_tokens, extra_cost_usd from remedies where model = 'clings'"
    ):
        assert extras == pytest.approx([a - b for a, b in zip(spent[remedy], spent[None], strict=True)])
    assert rows("select count(extra_cost_usd) from remedies where model <> 'clings'") == [(0,)]
    assert dict(
        rows(
            "select remedy, count(*) / 12 from llm_calls join conversations using (conversation_id)"
            " where role = 'remedy' and conversations.model = 'clings' group by remedy"
        )
    ) == {"restate": 3, "memory": 3, "restart": 3 + 2, "reset": 6}


def test_a_remedy_reuses_plain_runs_and_is_estimated_shown_and_exported(lostconv, tested):
    play(*run_arguments("--limit", 1))
    tested.requests.clear()
    arguments = run_arguments("--limit", 1, "--remedy", "restate")

    estimate = lostconv(*arguments, "--dry-run").out
    lostconv(*arguments)

    assert "1 conversation still to do" in estimate
    assert [line.split()[:3] for line in estimate.splitlines() if " tested " in line] == [
        ["assistant", "tested", "4"],
        ["remedy", "tested", "3"],
    ]
    assert Counter(map(is_remedy_call, tested.requests)) == {False: 4, True: 3}
    # It was never shown a fact before the user gave it.
    assert "green" not in str([request.messages for request in tested.requests[:3]])

    [(conversation_id,)] = rows("select conversation_id from conversations where remedy = 'restate'")
    shown = lostconv("show", conversation_id).out
    assert "sharded with the remedy restate" in shown
    assert rows("select n_rewritten from remedies") == [(1,)]
    assert "[user] I have 20 red apples, how many apples do I have?" in shown
    lostconv("export", "logs.jsonl")
    logs = {log["conv_type"]: log for log in map(json.loads, Path("logs.jsonl").read_text().splitlines())}
    replies = [entry for entry in logs["sharded+restate"]["trace"] if entry["role"] == "assistant"]
    assert replies[-1]["sent"] == tested.requests[-1].messages
    assert lostconv("import", "logs.jsonl").code == 0
    assert rows(
        "select setting, performance from metrics where origin = 'imported' and setting like 'sh%' order by 1"
    ) == [("sharded", 0), ("sharded+restate", 100)]

    Path("mine/remedies").mkdir(parents=True)
    Path("mine/remedies/restate.md").write_text("You rewrite it.")
    assert "1 conversation still" in lostconv(*arguments, "--prompts", "mine", "--dry-run").out
    assert "0 conversations still" in lostconv(*arguments, "--dry-run").out


def test_a_resumed_conversation_pays_for_nothing_twice(tested):
    def breaks_at_the_last_reply(request):
        last = request.messages[-1]["content"]
        is_last = not is_remedy_call(request) and "yellow" in last and "apples: how" not in last
        return Status(400) if is_last and len(request.messages) == 2 else habits.clings(request)

    tested.respond = breaks_at_the_last_reply
    arguments = run_arguments(
        "--limit", 1, "--setting", "sharded", "--remedy", "memory", "--remedy", "restart"
    )
    assert play(*arguments).statuses == {"completed": 2, "failed": 2}
    tested.respond, tested.requests = habits.clings, []

    assert play(*arguments).statuses == {"completed": 4}

    assert [is_remedy_call(request) for request in tested.requests] == [False, False]
    # The last replies were asked with the notes and the restatement of the first run.
    assert all("300 green" in request.messages[-1]["content"] for request in tested.requests)


def test_the_dialogue_stands_where_the_remedys_model_finds_no_conflict_or_says_nothing(lostconv, tested):
    def unhelpful(request):
        return (
            "No, not yes."
            if "You watch" in request.messages[0]["content"]
            else Completion("", "content_filter")
        )

    with Provider(unhelpful) as other:
        configure(tested=tested, other=other)
        both = ("--remedy", "restart", "--remedy", "restate")
        result = lostconv(*run_arguments(*both, "--remedy-model", "other"))

    assert rows("select remedy_model, remedy_performance from remedies") == [("hosted_vllm/other", 0)] * 2
    assert rows("select count(sent_json) from turns") == [(0,)]
    assert "restart changed no conversation" in result.out
    assert not any(map(is_remedy_call, tested.requests))


PLUGIN = """
from lostconv_assets.plugins import Chat, Remedy

class Mine(Remedy):
    name = "mine"
    version = 1
    calls_a_turn = 1

    async def prepare(self, chat, ask):
        try:
            return Chat(chat.system_prompt, [{"role": "user", "content": await ask("You keep", str(chat))}])
        except Exception:
            return chat
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source, name="mine"):
        info = tmp_path / "site" / "mine-1.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[lostconv.remedies]\n{name} = my_remedy:Mine\n")
        (info.parent / "my_remedy.py").write_text(source)
        sys.modules.pop("my_remedy", None)
        monkeypatch.syspath_prepend(info.parent)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield install
    sys.modules.pop("my_remedy", None)


def test_a_plugin_is_versioned_and_neither_its_bug_nor_an_outage_is_scored(lostconv, tested, install):
    arguments = run_arguments("--limit", 1, "--setting", "sharded", "--remedy", "mine")
    install(PLUGIN)
    tested.respond = lambda request: Status(400) if is_remedy_call(request) else habits.clings(request)
    assert play(*arguments).statuses["failed"] == 1
    tested.respond = habits.clings
    play(*arguments)

    install(PLUGIN.replace("version = 1", "version = 2").replace("return Chat(", "return dict.fromkeys("))
    result = lostconv(*arguments)

    assert "The remedy mine failed: TypeError('prepare must return a Chat')" in result.err
    assert rows(
        "select remedy_version, remedy_performance, gain_high, n_failed from remedies order by 1"
    ) == [
        (1, 100, 100, 0),
        (2, None, None, 1),
    ]


@pytest.mark.parametrize(
    ("old", "new", "name", "cause"),
    [
        ("", "", "retsate", "restart, ask-first, memory, reset, mine."),
        ("(Remedy)", "", "mine", "not a class derived from"),
        ("version = 1", "", "mine", "its version must be"),
        ('"mine"', '"other"', "mine", "its name must be"),
        ("def prepare", "def prepares", "mine", "does not define prepare"),
    ],
)
def test_a_bad_remedy_is_refused_before_any_call(lostconv, tested, install, old, new, name, cause):
    install(PLUGIN.replace(old, new))
    result = lostconv(*run_arguments("--remedy", name))
    assert (result.code, tested.requests) == (2, [])
    assert cause in result.err


def test_reset_is_estimated_and_resumed_and_leaves_its_name_to_a_plugin(lostconv, tested, install):
    def breaks_at_the_last_reply(request):
        is_last = not is_remedy_call(request) and "yellow apples, how" in request.messages[-1]["content"]
        return Status(400) if is_last else habits.clings(request)

    play(*run_arguments("--limit", 1))
    tested.respond, tested.requests = breaks_at_the_last_reply, []
    arguments = run_arguments("--limit", 1, "--setting", "sharded", "--remedy", "reset")
    estimate = lostconv(*arguments, "--dry-run").out

    assert play(*arguments).statuses["failed"] == 1
    assert ["remedy", "tested", "6"] in [line.split()[:3] for line in estimate.splitlines()]
    assert Counter(map(is_remedy_call, tested.requests)) == {False: 4, True: 6}
    refused, tested.respond, tested.requests = tested.requests[-1], habits.clings, []
    assert play(*arguments).statuses == {"completed": 3}
    assert [request.messages for request in tested.requests] == [refused.messages]

    install(PLUGIN.replace('"mine"', '"reset"'), "reset")
    assert type(remedies(Prompts()).get("reset")).__name__ == "Mine"
