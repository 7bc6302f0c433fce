"""What a run shows: calls, criteria, blame, its persona, and that it has no answer."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_calls_stand_beside_the_expected_ones(reader, page):
    reader.open_run("model = 'desk' and setting = 'full'")
    expect(page.locator(".side h2")).to_have_text(["Won in FULL", "Lost in SHARDED"])
    expect(page.locator("#left-2 .tag")).to_contain_text(["confirmation", "as expected", "score 100"])
    expect(page.locator("#left-2 .call dt")).to_have_text(["Call", "Expected", "Result"])
    expect(page.locator(".story").last).to_contain_text("It acted too early")
    expect(page.locator("#right-1 .tag")).to_contain_text(["first wrong call", "too early"])
    expect(page.locator("#right-1 .call dt")).to_have_text(["Call", "Expected", *["Differs"] * 3, "Result"])
    expect(page.locator("#right-1 .call dd").nth(4)).to_have_text(
        'time is 9.0, and should be "9:00", which the user had not given yet'
    )
    expect(page.locator("#right-1 .call dd").first).to_contain_text("<b>bold</b>")
    expect(page.locator("#right-4 .call")).to_contain_text("Expected, and never called")
    assert page.locator("main :is(script, img, b, .answer)").count() == 0


def test_each_criterion_has_its_reason(reader, page):
    reader.open_run("model = 'writer' and setting = 'sharded'")
    expect(page.locator("#left-3 .criteria li")).to_have_text(
        ["not metThe note is addressed to Sam.<b>No name.</b>", "metIt names the day after Thursday."]
    )
    expect(page.locator(".parting-summary li").last).to_have_text(
        "“The note is addressed to Sam.” SHARDED: not met. FULL: met."
    )


def test_blame_gives_the_cause_and_marks_the_decisive_turn(reader, page):
    ((turn, n_edited, n_control),) = reader.rows(
        "select turn, n_edited, n_control from blame where is_decisive"
    )
    reader.open_run("model = 'derailed'")
    page.locator("header .blame").get_by_role("link", name=f"the reply at turn {turn}").click()
    decisive = page.locator(".turn:has(.tag.blamed)")
    expect(decisive).to_be_focused()
    expect(decisive.locator(".said.reply")).to_contain_text("rotten")
    expect(decisive).to_contain_text(
        f"won {n_edited} of {n_edited} with a neutral reply in place of this one, and 0 of {n_control} with"
    )


def test_a_persona_and_a_planted_reply_are_named(reader, page):
    reader.open_run("persona = 'terse'")
    expect(page.locator(".side h2").first).to_have_text("Lost in SHARDED persona: terse")
    reader.open_run("setting = 'wrong-turn'")
    expect(page.get_by_text("planted, not the model's").first).to_be_visible()


def test_a_run_with_no_answer_says_why(reader, page):
    for where, story in [
        ("model = 'silent' and setting = 'sharded'", "It never attempted an answer"),
        (
            "model = 'theirs' and score = 0",
            "The imported log holds no answer for its last attempt, at turn 3",
        ),
        ("model = 'theirs' and score is null", "The imported log holds no answer that could be scored"),
        ("status = 'failed'", "This run has no score"),
    ]:
        reader.open_run(where)
        expect(page.locator(".story").first).to_contain_text(story)
    reader.open("model=silent&setting=sharded&persona=none")
    expect(page.locator("tbody td").last).to_contain_text("no attempt")
