"""A report that holds the text of only some conversations."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from lostconv_assets.home import Home
from lostconv_assets.report import browser as browser_data
from lostconv_assets.report.source import Source
from lostconv_assets.store.connections import open_warehouse

pytestmark = pytest.mark.slow


def held_in(data):
    text = (data / "catalogue.js").read_text(encoding="utf-8")
    return {row[2] for row in json.loads(text[text.index("{") : text.rindex(")")])["conversations"]}


def test_a_search_says_what_it_did_not_cover(reader, page):
    held, stored = held_in(reader.folder / "sample" / "data"), set(reader.ids("true"))
    saying = set(reader.ids(reader.saying("assume")))
    assert saying & held and saying - held

    reader.open(report="sample")
    expect(page.locator("#sample")).to_contain_text(f"all {len(stored)} conversations")
    page.locator("#search").fill("assume")
    expect(page.get_by_role("status")).to_have_text(f"{len(saying & held)} of {len(held)} conversations")
    expect(page.locator(".uncovered")).to_contain_text(
        f"did not cover the {len(stored - held)} conversations"
    )
    page.locator("#search").fill("no such words")
    expect(page.locator(".list")).to_contain_text("Nothing matches.")
    expect(page.locator(".uncovered")).to_be_visible()

    reader.open(f"conversation={min(stored - held)}", report="sample")
    expect(page.locator(".lede")).to_contain_text("This report is a sample")


def test_it_holds_a_won_and_a_lost_run_and_names_the_command_for_the_rest(reader, page):
    reader.open("model=wavering&setting=sharded&remedy=none", report="sample")
    page.locator("a.instruction").first.click()
    page.locator(".crumbs a").last.click()
    page.locator("a.instruction").first.click()
    expect(page.locator(".side h2")).to_have_text(["Won in SHARDED", "Lost in SHARDED"])
    expect(page.locator(".turn")).to_have_count(8)
    page.go_back()
    page.locator("tr:not(:has(a.tag)) a.instruction").first.click()
    command, _, conversation = page.locator(".side .empty code").first.text_content().rpartition(" ")
    assert (command, conversation in reader.ids("model = 'wavering'")) == ("lostconv show", True)


def test_conversations_that_a_page_links_to_are_held_first(folder, tmp_path, monkeypatch):
    sampled = held_in(folder / "sample" / "data")
    wanted = sorted(held_in(folder / "whole" / "data") - sampled)[:5]
    monkeypatch.setattr(browser_data, "MOST_TRANSCRIPTS", len(sampled))
    home = Home(folder / "home")
    with open_warehouse(home) as warehouse:
        n_held = browser_data.write_browser_data(Source(warehouse, home), tmp_path / "data", wanted=wanted)
    assert n_held == len(sampled)
    assert held_in(tmp_path / "data") >= set(wanted)


def test_a_search_that_lacks_a_file_says_so_and_gives_no_count(folder, browser, tmp_path):
    report = shutil.copytree(folder / "whole", tmp_path / "report")
    (report / "data" / "transcripts-2.js").unlink()
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(f"{(report / 'transcripts.html').as_uri()}#search=assume")
        expect(page.get_by_role("status")).to_contain_text(
            "could not finish: data/transcripts-2.js is missing"
        )
