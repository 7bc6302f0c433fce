"""The search box does not fight clearing, Back, Tab or a click, and Back returns to the same place."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

# Makes a search wait for its files until `release()`, as it does in a large report.
HOLD_FILES = """() => {
    const [loaded, released] = [transcriptsIn, new Promise((release) => { window.release = release })];
    transcriptsIn = (file) => released.then(() => loaded(file));
}"""


def test_typing_tab_and_clearing_keep_the_focus_and_add_no_history(reader, page):
    reader.open()
    n_entries, box = page.evaluate("history.length"), page.locator("#search")
    box.press_sequentially("i assume that", delay=15)
    page.keyboard.press("Tab")
    reader.expect_count(reader.saying("i assume that"))
    expect(box).to_have_value("i assume that")
    expect(page.locator("#model")).to_be_focused()

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Escape")
    reader.expect_count()
    expect(box).to_have_value("")
    expect(box).to_be_focused()
    assert (page.evaluate("history.length"), "search" in page.url) == (n_entries, False)


def test_back_returns_to_the_page_the_scroll_and_the_row(reader, page):
    reader.open()
    page.locator("#search").fill("apples")
    # The imported logs have the word only in their instruction's opening.
    reader.expect_count(f"{reader.saying('apples')} or origin = 'imported'")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("nav.pages")).to_contain_text("Page 2")
    row = page.locator("a.instruction").nth(40)
    row.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 1000

    for leave in (lambda: None, page.reload):  # after a reload, the search has to be made again
        row.click()
        expect(page.locator(".turn").first).to_be_attached()
        leave()
        page.go_back()
        expect(row).to_be_focused()
        expect(page.locator("nav.pages")).to_contain_text("Page 2")
        expect(page.locator("#search")).to_have_value("apples")
        assert page.evaluate("scrollY") == top

    page.goto("about:blank")
    page.go_back()
    expect(row).to_be_in_viewport()


def test_a_search_that_ends_late_undoes_neither_back_nor_clearing(reader, page):
    reader.open()
    page.locator("#model").select_option("wavering")
    page.evaluate(HOLD_FILES)
    page.locator("#search").press_sequentially("assume")
    expect(page.locator(".list")).to_have_attribute("aria-busy", "true")
    page.go_back()
    expect(page.locator("#model")).to_have_value("")
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.type("b")
    page.keyboard.press("Backspace")

    page.evaluate("release(), transcriptsIn(0).then(() => new Promise(requestAnimationFrame))")
    reader.expect_count()
    page.go_forward()
    reader.expect_count(f"model = 'wavering' and {reader.saying('assume')}")


def test_a_row_stays_under_the_pointer_until_its_click(reader, page):
    reader.open()
    page.evaluate(HOLD_FILES)
    page.locator("#search").fill("rotten")
    page.locator("a.instruction").first.hover()
    page.mouse.down()
    page.evaluate("release()")
    page.wait_for_function("() => lastSearch.matches")
    page.mouse.up()
    expect(page.locator("h1")).to_have_text("basket-0")

    page.go_back()
    expect(page.locator("a.instruction")).to_have_text(["sum-0"])


def test_the_focus_stays_on_a_row_when_the_list_is_filled_again(reader, page):
    reader.open("model=derailed")
    page.evaluate(HOLD_FILES)
    page.locator("#search").fill("rotten")
    page.locator("#cause").focus()
    page.keyboard.press("Tab")
    page.evaluate("release()")
    expect(page.locator("tbody mark")).to_have_text("rotten")
    expect(page.locator("a.instruction")).to_be_focused()


def test_an_address_that_names_nothing_says_so(reader, page):
    held = reader.id_of("true")
    for fragment in ("result=x", "conversation=x", "instruction=x", f"conversation={held}&beside=x"):
        reader.open(fragment)
        expect(page.locator("h1")).to_have_text("Not in this report")
