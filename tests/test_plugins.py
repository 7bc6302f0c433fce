"""Plugins, registered as an installer would, and the examples in docs/plugins.md."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from lostconv_assets.tasks.registry import task_classes
from tests.support.manual import ROOT, blocks, section
from tests.support.provider import Provider
from tests.support.sums import configure, rows, run_arguments

EXAMPLE = ROOT / "examples" / "list_task"
DOCS = section("plugins.md", "Your own tasks")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the example's metadata, with its module or another text in its place."""

    def install(source=(EXAMPLE / "list_task.py").read_text()):  # noqa: B008
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        info = tmp_path / "site" / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
        with (info / "entry_points.txt").open("w") as file:
            for group, entries in project["entry-points"].items():
                print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
        (info.parent / "list_task.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        task_classes.cache_clear()

    yield install
    sys.modules.pop("list_task", None)
    task_classes.cache_clear()


def answers(request):
    """Right once it has every fact, unless they came one at a time about months."""
    said = " ".join(message["content"] for message in request.messages if message["role"] == "user")
    by_last_fact = {
        "31 days": "Answer: July and January" if len(request.messages) == 2 else "Answer: March",
        "below 20": "Answer: 19, 17, 13, 11",
        "Seine": "The answer is **Paris**.",
        "ISO": "That is 2024-02-29.",
        "Friday": "Sam, lunch is now on Friday.",
    }
    return next((reply for fact, reply in by_last_fact.items() if fact in said), "Do you mean Paris?")


def judges(request):
    reply = request.messages[-1]["content"].splitlines()[-1]
    return json.dumps({"criteria": [{"id": 1, "met": "Sam" in reply}, {"id": 2, "met": "Friday" in reply}]})


def test_the_example_plugin_runs(lostconv, install):
    install()
    with Provider(answers) as provider:
        configure(tested=provider)
        result = lostconv(*run_arguments(instructions=EXAMPLE / "instructions.json"))

    assert result.code == 0, result.err
    assert rows("select task, setting, performance from metrics order by all") == [
        ("list", "concat", 100),
        ("list", "full", 100),
        ("list", "sharded", 50),
    ]
    assert all("with commas" in request.messages[0]["content"] for request in provider.requests)


def test_the_documented_instructions_run(lostconv):
    Path("mine.json").write_text(blocks("json", DOCS)[0])
    with Provider(answers) as provider, Provider(judges) as judge:
        configure(tested=provider, judge=judge)
        result = lostconv(*run_arguments("--judge", "judge", instructions="mine.json"))

    assert result.code == 0, result.err
    assert rows(
        "select task, count(*), min(score), max(n_turns) from conversations group by all order by 1"
    ) == [(task, 3, 100, 3) for task in ("exact", "regex", "rubric")]
    assert judge.requests
    assert not any("addressed to Sam" in str(request.messages) for request in provider.requests)


def test_the_documented_scores_are_what_the_command_prints(lostconv):
    def score(replies):
        Path("replies.jsonl").write_text(replies)
        return lostconv("score", "--instructions", "mine.json", "--replies", "replies.jsonl").out

    Path("mine.json").write_text(blocks("json", DOCS)[0])
    replies, printed = blocks("jsonl", DOCS)
    assert score(replies) == printed

    table = dict(re.findall(r"^\| `(.*)` \| (100|0) \|$", DOCS, re.MULTILINE))
    lines = score(json.dumps([{"task_id": "city-1", "reply": reply} for reply in table])).splitlines()
    assert [json.loads(line)["score"] for line in lines] == [int(each) for each in table.values()] != []


def test_the_docs_show_the_example_as_it_is():
    assert blocks("python", DOCS) == [(EXAMPLE / "list_task.py").read_text()]
    assert blocks("toml", DOCS)[0] in (EXAMPLE / "pyproject.toml").read_text()


def test_the_papers_tasks_come_first_and_plugins_last(install):
    install()
    assert list(task_classes()) == [
        *("code", "database", "actions", "math", "data2text", "summary", "translation"),
        *("exact", "multichallenge", "regex", "rubric", "tools", "list"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import re\n", "import not_installed\n", "No module named 'not_installed'"),
        ("import re\n", "raise SystemExit(0)\n", "SystemExit"),
        ("ListTask(PlainTask)", "ListTask", "not a class derived from"),
        ("def grade", "def grades", "does not define grade"),
        ('"list"', '"math"', "'math' is taken by a built-in task"),
        ('"list"', '"../list"', "safe for a folder"),
        ('"list"', '"Math"', "safe for a folder"),
        ('name = "list"', "", "its name is None"),
        ("version = 1", "", "version must be"),
        ("version = 1", "version = 1; __init__ = None", "failed to start"),
    ],
)
def test_a_bad_plugin_is_named_with_its_cause(lostconv, install, old, new, cause):
    install((EXAMPLE / "list_task.py").read_text().replace(old, new))
    result = lostconv("validate", EXAMPLE / "instructions.json")
    assert result.code == 2
    assert "task plugin 'list'" in result.err
    assert cause in result.err
