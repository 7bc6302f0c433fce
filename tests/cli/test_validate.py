import json
from pathlib import Path

import pytest

from lostconv_assets.cli.validate import validate
from lostconv_assets.downloads import Download
from lostconv_assets.errors import InputError
from lostconv_assets.instructions import validation
from lostconv_assets.tasks.sources import Source
from tests.support import lookup
from tests.support.file_server import serving

GOOD = {"task_id": "good", "task": "lookup", "answer": "42", "shards": ["find", "the number"]}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """The only task is one whose benchmark is served on loopback."""
    with serving(b'{"altered": "41"}') as server:
        source = Source("answers", "", (Download(server.url, "answers.json"),), lambda sources: 0)
        monkeypatch.setattr(lookup, "ANSWERS", source)
        monkeypatch.setattr(validation, "load_tasks", lambda *parts: {"lookup": lookup.Lookup(*parts)})
        yield server


def run(*records):
    Path("set.jsonl").write_text("\n".join(map(json.dumps, records)))
    return validate(["set.jsonl"])


def test_doubts_are_shown_and_do_not_fail(capsys):
    assert run(GOOD | {"shards": ["find", "42"]}) == 0
    printed = capsys.readouterr().out
    assert "In doubt: set.jsonl, line 1: good\n  - gives it away" in printed
    assert "1 valid (1 in doubt), 0 set aside" in printed


def test_a_bad_record_is_named_with_its_cause(capsys):
    assert run(GOOD, GOOD | {"task_id": "altered", "answer": "40"}) == 1
    assert "Set aside: set.jsonl, line 2: altered\n  - the answer differs" in capsys.readouterr().out


def test_a_failed_download_is_a_warning(server, capsys):
    server.cuts = [0]
    assert run(GOOD) == 0
    assert f"Fetch {server.url}" in capsys.readouterr().err


def test_an_id_is_printed_as_text(capsys):
    run({"task_id": "[/bold]\x1b[2J\nx"})
    assert r"[/bold]\x1b[2J\nx" in capsys.readouterr().out


def test_an_unreadable_file_is_an_input_error():
    with pytest.raises(InputError, match="does not exist"):
        validate(["absent.json"])
