"""The report of a home in which every conversation was offered tools, in a real browser."""

import csv

import pytest
from playwright.sync_api import expect

from lostconv_assets.home import Home
from lostconv_assets.report.names import named
from lostconv_assets.report.site import build_report
from tests.support import booking
from tests.support.nights import bare_run
from tests.support.provider import Provider
from tests.support.sums import configure

MARKUP = '</script><img src="x" onerror="alert()"><b>bold</b>'


def guesses(chat):
    """Careful with a whole request. Otherwise it books at once, and never puts that right."""
    if len(chat.facts(chat.said[:1])) == len(booking.FACTS):
        return booking.careful(chat)
    return "Done." if chat.called else ("book", {"to": "Oslo", "date": MARKUP, "time": 9.0})


@pytest.fixture(scope="module")  # so it is made before Playwright takes this thread's event loop
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    with pytest.MonkeyPatch.context() as patch, Provider(booking.as_model(guesses)) as tested:
        patch.chdir(folder)
        patch.setenv("LOSTCONV_HOME", str(folder / "home"))
        patch.delenv("LOSTCONV_CONFIG", raising=False)
        booking.write_trips()
        configure(tested=tested)
        bare_run("tested", instructions="trips.json", settings=["full", "sharded"], runs=1)
        return build_report(Home.from_environment()).index.parent


def test_from_the_overview_to_the_call_that_came_too_early(report, page):
    page.goto((report / "index.html").as_uri())
    page.locator("#summary a[href$='#acting-early']").click()
    expect(page.locator("main")).to_contain_text("Here the answers are tool calls")
    assert page.locator("main img").count() == 0
    assert "label" not in " ".join(page.locator(".empty").all_text_contents())
    (facts,) = (report / "exports").glob("awaited-facts-*.csv")
    assert [
        (row["argument"], row["shard_text"]) for row in csv.DictReader(facts.read_text().splitlines())
    ] == [
        ("date", "I travel on 3 May."),
        ("time", "The one at 9:00."),
    ]

    page.get_by_role("link", name="trip-0").first.click()
    expect(page.locator(".side h2")).to_have_text(["Won in FULL", "Lost in SHARDED"])


def test_native_tools_are_in_the_name():
    row = {"model": "m", "snapshot": None, "remedy": None, "persona": None, "traits": ()}
    row |= dict.fromkeys(["user_model", "user_mode", "user_temperature", "plays_on", "instruction_set"])
    row |= dict.fromkeys(["judge", "labeller", "origin"])
    rows = [row | {"id": str(is_native), "native_tools": is_native} for is_native in (False, True)]
    assert [each["name"] for each in named(rows, "id")] == ["m", "m (native tools)"]
