"""Settings and users of other packages, in a run and in an episode."""

import json
import shutil
from pathlib import Path

import pytest

import lostconv as api
from lostconv_assets.conversation.settings import registry
from lostconv_assets.conversation.settings.built_in import SETTINGS
from tests.support.installed import EXAMPLES
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums

ASKS = (
    ("version = 1", "version = 1\n    calls_a_turn = 1"),
    ('Utterance("".join(letters),', 'Utterance(await ask("Reword it.", shard.text),'),
)


@pytest.fixture
def tested():
    write_sums(1)
    with (
        Provider(adds_up) as provider,
        Provider(lambda request: request.messages[-1]["content"] + "!") as helper,
    ):
        configure(tested=provider, helper=helper)
        provider.helper = helper
        yield provider


def said(messages):
    return [each["content"] for each in messages if each["role"] == "user"]


def stepped(episode):
    episode.reset()
    while not episode.done:
        episode.step("Which apples?")
    return said(episode.messages)


def test_the_docs_show_the_examples_as_they_are():
    page = (EXAMPLES.parent / "docs" / "plugins.md").read_text()
    assert all((EXAMPLES / name / f"{name}.py").read_text() in page for name in ("goal_last", "typist"))


@pytest.mark.slow
def test_the_example_setting_is_estimated_run_stepped_and_exported(lostconv, install_example, tested, apples):
    install_example("goal_last")
    write_sums(1)
    arguments = run_arguments("--setting", "goal-last")
    assert " 3 " in lostconv(*arguments, "--dry-run").out
    assert lostconv(*arguments).code == 0

    assert rows("select setting, score, n_turns from conversations") == [("goal-last", 100, 3)]
    sent = said(tested.requests[-1].messages)
    assert sent[-1] == "That is all that I know. how many apples do I have?"
    assert stepped(api.Episode(apples, "goal-last")) == sent
    assert "Warning" not in lostconv("export", "out.jsonl").err
    assert json.loads(Path("out.jsonl").read_text())["trace"][0]["role"] == "system"


def test_the_example_user_is_run_and_stepped_and_is_its_own_condition(
    lostconv, install_example, tested, apples
):
    install_example("typist")
    write_sums(1)
    assert lostconv(*run_arguments()).code == 0
    result = lostconv(*run_arguments("--user", "typist"))

    assert (result.code, "user typist" in result.out) == (0, True)
    assert len(tested.requests) == 5 + 3
    assert rows("select user_mode from leaderboard order by 1") == [("scripted",), ("typist",)]
    sent = said(tested.requests[-1].messages)
    assert sent[0] == "how many aplpes do I have?"
    assert stepped(api.Episode(apples, user="typist")) == sent


def test_a_user_that_asks_a_model_pays_the_helper_once(lostconv, install_example, tested, apples):
    install_example("typist", *ASKS)
    write_sums(1)
    arguments = run_arguments("--setting", "sharded", "--user", "typist", "--labeller", "rules")
    assert "Name one with --helper" in lostconv(*arguments).err
    estimate = lostconv(*arguments, "--helper", "helper", "--dry-run").out
    assert [line.split()[2] for line in estimate.splitlines() if line.split()[:1] == ["user"]] == ["3"]
    for _ in range(2):
        assert lostconv(*arguments, "--helper", "helper").code == 0

    assert len(tested.helper.requests) == 3
    helper = lambda messages: messages[-1]["content"] + "!"  # noqa: E731
    assert stepped(api.Episode(apples, user="typist", helper=helper)) == said(tested.requests[-1].messages)


@pytest.mark.parametrize(
    ("name", "flags", "edit"),
    [
        ("goal_last", ["--setting", "goal-last"], ("version = 1", "version = 2")),
        ("goal_last", ["--setting", "goal-last"], ("That is all", "This is all")),
        ("typist", ["--setting", "sharded", "--user", "typist"], ("version = 1", "version = 2")),
    ],
)
def test_a_new_version_or_text_is_a_new_condition(lostconv, install_example, tested, name, flags, edit):
    for edits in ([], [], [edit]):
        install_example(name, *edits)
        lostconv(*run_arguments(*flags))
    assert (len(tested.requests), rows("select count(*) from conditions")) == (6, [(2,)])


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("goal_last", ("random.shuffle(facts)", "1 / 0"), "ZeroDivisionError"),
        ("goal_last", ("goal.text)", "__import__('uuid').uuid4())"), "two scripts for one seed"),
        ("goal_last", ("fact.text, fact.shard_id", "fact.text, 99"), "99 is not the id"),
        ("typist", ('"".join(letters)', '" "'), "with some text"),
        ("typist", ("), shard.shard_id)", "), 1)"), "1 is not the id"),
        ("typist", ASKS[1], "calls_a_turn is 0"),
    ],
)
def test_a_plugins_bug_fails_the_conversation_and_is_never_scored(
    lostconv, install_example, tested, name, edit, cause
):
    install_example(name, edit)
    flags = (
        ["--setting", "goal-last"] if name == "goal_last" else ["--setting", "sharded", "--user", "typist"]
    )
    assert lostconv(*run_arguments(*flags)).code == 1
    [(status, score, error)] = rows("select status, score, error from conversations")
    assert (status, score, cause in error) == ("failed", None, True)


def test_a_user_who_never_gives_a_shard_cannot_stall_the_conversation(install_example, apples):
    install_example("typist", ('"".join(letters), shard.shard_id', '"Hm."'))
    assert stepped(api.Episode(apples, user="typist")) == [
        text for shard in apples.shards for text in ("Hm.", shard.text)
    ]


def test_a_plugin_keeps_its_name_over_a_later_built_in_but_cannot_take_a_released_one(
    install_example, monkeypatch, apples
):
    monkeypatch.setitem(SETTINGS, "goal-last", SETTINGS["full"])
    assert registry.settings().get("goal-last") is SETTINGS["full"]
    install_example("goal_last")
    assert len(stepped(api.Episode(apples, "goal-last"))) == 3

    install_example("goal_last", ("goal-last", "sharded"))
    with pytest.raises(api.InputError, match="'sharded' is taken by a built-in setting"):
        api.Episode(apples, "sharded")


@pytest.mark.parametrize("asks", ["[await {0}, await {0}]", "await __import__('asyncio').gather({0}, {0})"])
def test_a_question_repeated_in_a_turn_is_paid_once(lostconv, install_example, tested, apples, home, asks):
    def install(asks):
        twice = asks.format('ask("Reword it.", shard.text)')
        install_example("typist", ASKS[0], (ASKS[1][0], f"Utterance(shard.text + str({twice}),"))

    install(asks)
    write_sums(1)
    replies = iter("abcdefghijkl")
    tested.helper.respond = lambda request: next(replies)
    flags = ["--setting", "sharded", "--user", "typist", "--helper", "helper", "--labeller", "rules"]
    for _ in range(2):
        assert lostconv(*run_arguments(*flags)).code == 0
        shutil.rmtree(home.parquet)
    assert (len(tested.helper.requests), len(tested.requests)) == (3, 3)

    install("[await {0}, await {0}]")
    replies = iter("abcdef")
    episode = api.Episode(apples, user="typist", helper=lambda messages: next(replies))
    assert stepped(episode) == said(tested.requests[-1].messages)
