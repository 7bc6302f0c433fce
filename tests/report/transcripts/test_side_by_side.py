"""Two runs side by side: where they part, which is which, and the switch on a phone."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

WAVERING = "model = 'wavering' and setting = 'sharded' and remedy is null and instruction_id = 'basket-0'"


def test_it_marks_where_a_won_and_a_lost_run_part(reader, page):
    reader.open_run(f"{WAVERING} and score = 0")
    expect(page.locator(".side h2")).to_have_text(["Lost in SHARDED", "Won in SHARDED"])
    summary = page.get_by_role("region", name="Where they part")
    expect(summary.locator("h2")).to_have_text(
        ["They part at turn 3", "Their scores part for good at turn 4"]
    )
    expect(summary.locator("li")).to_contain_text(
        ["answers “20”, which is wrong", "asks a question", "answers “20”", "answers “4320”, which is right"]
    )
    parted = page.locator(".turn:has(.tag.parting)").evaluate_all("(all) => all.map((each) => each.id)")
    assert parted == ["left-3", "left-4", "right-3", "right-4"]
    # Both were wrong at turn 2, which explains nothing.
    expect(page.locator("main")).not_to_contain_text("first wrong answer", ignore_case=True)
    expect(page.locator(".story")).to_contain_text(["the same one at turn 2", "after 1 wrong answer"])
    expect(page.locator(".switch")).to_be_hidden()

    summary.get_by_role("link").nth(1).click()
    page.reload()
    expect(page.locator("#right-3")).to_be_focused()
    page.locator("#right").select_option(reader.id_of(WAVERING.replace("sharded", "full")))
    expect(summary.locator("h2")).to_have_text("They part at turn 1, in how the instruction arrives")
    expect(page.get_by_role("link", name="First wrong answer at turn 2")).to_have_count(1)
    page.go_back()
    expect(page.locator(".side h2").last).to_have_text("Won in SHARDED")


def test_wrong_answers_part_two_runs_only_if_they_are_other_numbers_or_words(reader, page):
    reader.open()
    first_parting = """(firstAnswers) => partingOf(firstAnswers.map((answer, at) => {
        const attempt = { shard: 1, isCounted: true, isAttempt: true, answer };
        const turns = [{ ...attempt, turn: 1, score: 0 }, { ...attempt, turn: 2, score: 100 * at }];
        return { run: { result: {} }, transcript: { turns, score: 100 * at } };
    })).steps[0].turn"""
    for answers, turn in [
        (["20", "21"], 1),
        (["yes", "no"], 1),
        (["$1,200", "1200.0"], 2),
        (["SELECT name FROM products", "SELECT name FROM products;"], 2),
        (["SELECT 1", "SELECT 1\nFROM products"], 2),
    ]:
        assert page.evaluate(first_parting, answers) == turn, answers


def test_equal_runs_have_no_parting(reader, page):
    first, second = reader.ids(WAVERING.replace("sharded", "full"))
    reader.open(f"conversation={first}&beside={second}")
    expect(page.locator(".parting-summary")).to_have_text("These two runs are the same, word for word.")
    expect(page.locator(".tag.parting")).to_have_count(0)


def test_a_nights_run_and_its_baselines_say_which_they_are(reader, page):
    tonight, baseline = (f"model = 'watched' and snapshot is {which}" for which in ("not null", "null"))
    roles = ["Tonight's run, 2026-03-01", "The baseline's run"]
    reader.open_run(tonight, beside=baseline)
    expect(page.locator(".role")).to_have_text(roles)
    expect(page.locator(".side header code")).to_have_text([reader.id_of(tonight), reader.id_of(baseline)])
    page.locator(".parting-summary").get_by_role("link", name="The baseline's run").first.click()
    expect(page.locator("#right-3")).to_be_focused()
    expect(page.locator(".role")).to_have_text(roles)

    reader.open_run(baseline, beside=tonight)
    expect(page.locator(".role")).to_have_text(roles[::-1])
    reader.open_run(tonight, beside=WAVERING)
    expect(page.locator("main")).not_to_contain_text(re.compile("Tonight|baseline"))


def test_a_phone_switches_between_the_runs_at_the_same_turn(reader, page):
    page.set_viewport_size({"width": 360, "height": 500})
    reader.open_run(f"{WAVERING} and score = 0")
    expect(page.locator(".side:visible h2")).to_have_text("Lost in SHARDED")
    page.locator("#left-3").evaluate("(turn) => turn.scrollIntoView()")
    page.locator(".switch").get_by_role("button", name="won").click()
    expect(page.locator(".side:visible h2")).to_have_text("Won in SHARDED")
    expect(page.locator("#right-3 h3")).to_be_in_viewport()
    expect(page.locator(".switch [aria-pressed=true]")).to_contain_text("won")

    page.locator(".parting-summary a").first.click()
    expect(page.locator("#left-3 h3")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".side:visible h2")).to_have_text("Won in SHARDED")


def test_every_view_fits_a_phone(reader, page):
    page.set_viewport_size({"width": 360, "height": 700})
    runs = [f"conversation={reader.id_of(f'model = {model!r}')}" for model in ("desk", "writer", "ornate")]
    for fragment in ("search=script", *runs):
        reader.open(fragment)
        expect(page.locator("tbody tr, .turn").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, fragment
    page.locator(".crumbs a").last.click()
    expect(page.locator(".facts")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
