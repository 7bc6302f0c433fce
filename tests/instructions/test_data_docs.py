import json
import re
import shutil
from pathlib import Path

import pytest

from lostconv_assets.instructions.data_docs import data_docs_page
from lostconv_assets.instructions.validation import CHECKS
from tests.report.conftest import browser, page  # noqa: F401
from tests.support.lookup import Lookup, validate_lookups

MARKUP = "<script>alert(1)</script><img src=x> $x $$ ${column} {{ 7*7 }} {% raw %} &amp;"
RECORDS = [
    {"task_id": "good", "task": "lookup", "answer": "42", "shards": ["find", "it"]},
    {"task_id": "wrong", "task": "lookup", "answer": "many", "shards": ["find", "it"]},
    {"task_id": MARKUP, "task": "lookup", "answer": "42", "shards": [MARKUP, MARKUP]},
    {"task_id": MARKUP, "task": MARKUP, "shards": []},
]


def validate(home, records=RECORDS, only_tasks=None):
    Path("set.json").write_text(json.dumps(records))
    return validate_lookups("set.json", home, only_tasks)


def ids_under(check, path):
    section = re.search(f'<section id="{check}">(.*?)</section>', path.read_text("utf-8"), re.DOTALL)[1]
    return re.findall(r"<td>\d+</td>\s*<td>(.*?)</td>", section)


def test_a_page_names_the_ids_that_failed_and_holds_no_markup_of_the_users(home, capfd):
    path = data_docs_page(validate(home), home)
    assert path.parent == home.data_docs
    assert ids_under("reference_passes_the_scorer", path) == ["wrong"]
    assert ids_under("no_shard_is_empty", path) == []
    assert not re.search("<script|<img|https?:", path.read_text("utf-8"))
    assert capfd.readouterr() == ("", "")


def test_a_page_is_written_once_and_again_if_deleted_with_no_scoring(home, monkeypatch):
    path = data_docs_page(validate(home), home)
    written, inode = path.read_bytes(), path.stat().st_ino
    monkeypatch.setattr(Lookup, "score", None)
    assert data_docs_page(validate(home), home).stat().st_ino == inode
    shutil.rmtree(home.data_docs)
    assert data_docs_page(validate(home), home).read_bytes() == written


def test_other_findings_on_the_same_set_have_another_page(home):
    Path("scorer_is_down").touch()
    down = data_docs_page(validate(home, RECORDS[:1]), home)
    Path("scorer_is_down").unlink()
    up = data_docs_page(validate(home, RECORDS[:1]), home)
    assert [ids_under("reference_passes_the_scorer", path) for path in (down, up)] == [["good"], []]


def test_a_set_with_no_row_of_the_tasks_asked_for_has_a_page(home):
    path = data_docs_page(validate(home, only_tasks=["math"]), home)
    assert "0 valid" in path.read_text("utf-8")


@pytest.mark.slow
def test_in_a_browser_a_page_asks_for_nothing_and_text_stays_text(home, page):  # noqa: F811
    page.goto(data_docs_page(validate(home), home).as_uri())
    assert page.locator("section h2").all_inner_texts() == list(CHECKS)
    repeated = page.locator("#no_shard_is_repeated")
    assert "2 unexpected values found" in repeated.locator(".result").inner_text()
    assert repeated.locator(".rows td").nth(1).inner_text() == MARKUP
    repeated.locator("summary").click()
    assert repeated.locator("li").all_inner_texts() == [f"1: {MARKUP}", f"2: {MARKUP}"]
    assert MARKUP in page.locator("#task_is_known .rows td").nth(2).inner_text()
