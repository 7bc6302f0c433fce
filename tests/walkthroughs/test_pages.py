"""The four walk-throughs. Beyond the outputs, each test holds what its page says in prose."""

import re
import shlex
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from lostconv_assets.cli.parser import build_parser
from tests.support.manual import ROOT
from tests.support.nights import Webhook
from tests.support.provider import Provider
from tests.walkthroughs.answer_key import AnswerKey
from tests.walkthroughs.page import read_blocks

# Calls are made side by side, so the budget does not stop the same ones each time.
AFTER_A_STOP = (
    r"could cost \$[\d.]+: \$[\d.]+ is spent",
    r"Played [\d,]+ conversations and reused [1-9][\d,]* from .*? Made [\d,]+ calls for \$[\d.]+",
)
CONVERSATION_OF_A_CHECK = r"lostconv show [0-9a-f]{16}"
DATE_OF_THE_BASELINE = r"of \d{4}-\d\d-\d\d"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def report_page(name):
    return Path("lostconv_data/report", name).read_text(encoding="utf-8")


@pytest.mark.slow
def test_reproduce_the_paper(reading, released, monkeypatch):
    model = AnswerKey(released, in_one_turn=0.9, in_several=0.6)
    with Provider(model, "test-server") as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        with reading("reproduce-the-paper.md", varying=AFTER_A_STOP) as reader:
            reader.follow(until="3. Try it small")
            assert provider.requests == []
            reader.follow()

    assert set(model.times_met.values()) == {2}, "over the three launches, each run was paid for once"
    assert "Claude 3.7 Sonnet" in report_page("index.html")
    assert ">Causes<" in report_page("index.html")


@pytest.mark.slow
def test_test_your_agent(reading):
    varying = (CONVERSATION_OF_A_CHECK, DATE_OF_THE_BASELINE)
    with reading("test-your-agent.md", {"8080": free_port()}, varying) as reader:
        reader.follow()
        # The workflow's own step, on the broken desk, in a checkout that has no stored results.
        shutil.copytree(".", "../checkout", ignore=shutil.ignore_patterns("lostconv_data"))
        steps = yaml.safe_load(Path(".github/workflows/lostconv.yml").read_text())["jobs"]["check"]["steps"]
        [check] = [step["run"] for step in steps if step.get("name") == "Check the agent"]
        code, printed = reader.shell(f"cd ../checkout; GITHUB_STEP_SUMMARY=summary.md\n{check}")

    assert code == 1, printed
    assert "called book before the user had given" in Path("../checkout/summary.md").read_text()
    assert [
        path for path in steps[-1]["with"]["path"].split() if not Path("../checkout", path).exists()
    ] == []


@pytest.mark.slow
def test_watch_every_night(reading, released, monkeypatch):
    model = AnswerKey(released, in_one_turn=0.9, in_several=0.7)
    with Provider(model, "test-server-1") as provider, Webhook() as slack:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        with reading(
            "watch-every-night.md", {"https://hooks.slack.com/services/...": slack.address}
        ) as reader:
            reader.follow(until="4. A night with a regression")
            model.in_several, provider.served_model = 0.45, "test-server-2"
            reader.follow(until="6. Put it on a schedule")
            _, reader.printed = slack.texts
            reader.follow()

    assert "See the instructions that newly fail" in report_page("index.html")


@pytest.mark.slow
def test_compare_checkpoints(reading, released):
    skills = {8001: (0.6, 0.4), 8002: (0.75, 0.6), 8003: (0.85, 0.4)}
    with ExitStack() as stack:
        servers = {}
        for port, (one, several) in skills.items():
            model = AnswerKey(released, in_one_turn=one, in_several=several, seed=port)
            servers[f"http://localhost:{port}/v1"] = stack.enter_context(Provider(model, "tutor")).url
        with reading("compare-checkpoints.md", servers) as reader:
            reader.follow()

    assert len(reader.pictures) == 1
    assert re.search("step-500.*step-1000.*step-1500", report_page("snapshots.html"), re.DOTALL)


def test_the_commands_that_are_shown_but_not_run_are_understood():
    pages = [ROOT / "docs" / name for name in ("reproduce-the-paper.md", "watch-every-night.md")]
    shown = "".join(block.text for page in pages for block in read_blocks(page) if "not run" in block.notes)
    commands = [shlex.split(line) for line in re.findall(r"\blostconv ([^\n>]+)", shown)]
    assert {build_parser().parse_args(words).command for words in commands} == {
        "run",
        "doctor",
        "nightly",
        "ui",
    }
