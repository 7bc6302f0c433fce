import gzip
import hashlib
import json
from dataclasses import replace
from pathlib import Path

import pytest

from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.instructions import sets
from lostconv_assets.instructions.sets import load_set
from tests.support.file_server import serving

SHARDS = [{"shard_id": 1, "shard": "add"}, {"shard_id": 2, "shard": "1 and 2"}]
CLEAN = {"task_id": "7", "task": "math", "question": "1 + 2?", "shards": SHARDS}


@pytest.fixture
def load(home):
    def load(*records):
        Path("mine.json").write_text(json.dumps(records))
        return load_set("mine.json", home)

    return load


@pytest.mark.parametrize(
    "change",
    [
        {"task_id": 7},
        {"task_id": 7.0},
        {"shards": ["add", "1 and 2"]},
        {"shards": [{"shard": "add"}, {"shard": "1 and 2", "shard_text": None}]},
        {"shards": [{"shard_id": "1", "shard_text": "add"}, {"shard_id": 2.0, "shard_text": "1 and 2"}]},
    ],
)
def test_other_spellings_give_the_same_instruction(load, change):
    clean, other = load(CLEAN), load(CLEAN | change)
    assert (other.name, other.instructions) == (clean.name, clean.instructions)


def test_a_file_saved_again_is_the_same_set(load, home):
    records = [CLEAN, {"shards": "broken", "task": "math"}]
    lines = "\r\n".join(json.dumps(record, sort_keys=True) for record in records)
    Path("mine.jsonl.gz").write_bytes(gzip.compress(lines.encode("utf-16")))
    assert load_set("mine.jsonl.gz", home).name == load(*records).name


def test_an_edited_file_is_a_new_set(load):
    names = {load(CLEAN | change).name for change in ({}, {"task_id": "8"}, {"question": "2 + 1?"})}
    assert len(names) == 3
    assert {(name[:5], len(name)) for name in names} == {("mine@", 13)}


def test_provenance_is_kept_but_is_not_content(load):
    credited = load(CLEAN | {"provenance": {"by": "a model"}})
    assert credited.instructions[0].provenance == {"by": "a model"}
    assert credited.name == load(CLEAN).name


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (None, "JSON object"),
        (CLEAN | {"task_id": None}, "`task_id`"),
        (CLEAN | {"task_id": "\ud83d"}, "surrogate"),
        (CLEAN | {"answer": float("nan")}, "NaN"),
        (CLEAN | {"shards": "add"}, "`shards`"),
        (CLEAN | {"shards": ["add", 3]}, "item 2"),
        (CLEAN | {"shards": [{"text": "add"}]}, "`shard` or `shard_text`"),
        (CLEAN | {"shards": [{"shard": "a", "shard_text": "b"}]}, "different"),
        (CLEAN | {"shards": [{"shard_id": 2**63, "shard": "add"}]}, "`shard_id`"),
    ],
)
def test_a_malformed_record_costs_only_its_row(load, record, cause):
    loaded = load(CLEAN, record)
    assert list(loaded.unreadable) == [2]
    assert cause in loaded.unreadable[2]
    assert loaded.places[1] == "mine.json, record 2"
    assert json.loads(loaded.instructions[1].model_dump_json())["shards"] == []


def test_a_folder_is_one_set(home):
    Path("ours").mkdir()
    for name in ("b.jsonl", "a.JSON", "._a.json", "notes.txt"):
        Path("ours", name).write_text(json.dumps(CLEAN | {"task_id": name}))
    loaded = load_set("ours/", home)
    assert [each.instruction_id for each in loaded.instructions] == ["a.JSON", "b.jsonl"]
    assert (loaded.origin, loaded.name[:5]) == ("custom", "ours@")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("bare", "holds no .json"), ("none.json", "no instructions"), ("x", "does not exist"), ("", "empty")],
)
def test_nothing_to_load_is_an_error(home, spec, cause):
    Path("bare").mkdir()
    Path("none.json").write_text("[]")
    with pytest.raises(InputError, match=cause):
        load_set(spec, home)


@pytest.fixture
def release(monkeypatch):
    body = json.dumps([CLEAN]).encode()
    with serving(body) as server:
        pin = replace(sets.RELEASED, url=server.url, sha256=hashlib.sha256(body).hexdigest(), size=len(body))
        monkeypatch.setattr(sets, "RELEASED", pin)
        yield server


def test_the_release_is_downloaded_once_into_the_home(release, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", "theirs")
    home = Home.from_environment()
    assert load_set("released", home).name == load_set("released", home).origin == "released"
    assert (home.downloads / "released/sharded_instructions_600.json").read_bytes() == release.body
    assert len(release.ranges) == 1


def test_a_release_under_the_sources_folder_is_checked_and_used(release, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", "theirs")
    home = Home.from_environment()
    path = Path("theirs", sets.RELEASED.path)
    path.parent.mkdir(parents=True)
    path.write_bytes(release.body)
    assert len(load_set("released", home).instructions) == 1
    path.write_bytes(release.body.replace(b"add", b"sub"))
    with pytest.raises(DownloadFailed, match="checksum"):
        load_set("released", home)
    assert release.ranges == []


@pytest.mark.parametrize(
    ("tasks", "loaded"),
    [
        ((), ["math"]),
        (["math"], ["math"]),
        (["translation", "math"], ["math", "translation"]),
        (["translation"], ["translation"]),
    ],
)
def test_translation_is_released_only_when_named(release, home, monkeypatch, tasks, loaded):
    body = json.dumps([CLEAN | {"task": "translation"}]).encode()
    with serving(body) as server:
        sha256 = hashlib.sha256(body).hexdigest()
        pin = replace(sets.RELEASED_TRANSLATION, url=server.url, sha256=sha256, size=len(body))
        monkeypatch.setattr(sets, "RELEASED_TRANSLATION", pin)
        released = load_set("released", home, tasks)
    assert (released.name, [each.task for each in released.instructions]) == ("released", loaded)
    assert (bool(release.ranges), bool(server.ranges)) == ("math" in loaded, "translation" in loaded)


def test_the_translation_pin_is_that_of_the_authors_file(shared_data, home):
    path = home.downloads / sets.RELEASED_TRANSLATION.path
    path.parent.mkdir(parents=True)
    path.symlink_to(shared_data / "sharded/translation.json")
    assert len(load_set("released", home, ["translation"]).instructions) == 30
