"""Markdown and formulas in replies. The fixture `page` fails a test that asks the network for anything."""

import pytest
from playwright.sync_api import expect

from tests.support.transcript_world import MARKUP, ORNATE

pytestmark = pytest.mark.slow

SHOW = """([reply, answer]) => {
    const [box] = replyView(reply, answer);
    const all = (selector) => [...box.querySelectorAll(selector)];
    const formulas = all("math").map((each) => each.textContent);
    return { text: box.textContent, formulas, tags: all("*").map((each) => each.localName) };
}"""


def shown(page, reply, answer=None):
    return page.evaluate(SHOW, [reply, answer])


def test_a_reply_is_rendered_safely_and_its_raw_text_is_a_click_away(reader, page):
    reader.open_run("model = 'ornate'")
    reply = page.locator(".said.reply")
    expect(reply.locator(".heading strong")).to_have_text("sum")
    expect(reply.locator("li mfrac")).to_have_text("12")
    for text in (
        MARKUP,
        "$5 or $10",
        "[image: chart] (http://127.0.0.1/chart.png)",
        "[run](javascript:alert())",
    ):
        expect(reply).to_contain_text(text)
    expect(reply.locator("math").last).to_contain_text("<img src=x>")
    assert reply.locator("a, img, script, b, [href], [src], [style], [id], [onerror]").count() == 0

    page.get_by_role("button", name="Raw text").click()
    assert reply.text_content() == ORNATE
    page.get_by_role("button", name="Formatted").click()
    expect(reply.locator("mfrac")).to_have_count(1)


def test_a_match_that_formatting_would_hide_is_shown_raw(reader, page):
    reader.open("search=frac")
    page.locator("a.instruction").click()
    expect(page.locator(".said.reply mark.found")).to_have_text("frac")


def test_formulas_are_found_between_each_kind_of_delimiter(reader, page):
    reader.open()
    for reply, formulas in {
        "So $x^2$ and $1 + 2 = 3$, for $5.": ["x2", "1+2=3"],
        "Pay $5, or $y$.": ["y"],
        "So \\( a_1 \\), $$b_2$$ and \\[ c_3 \\] hold.": ["a1", "b2", "c3"],
        "Thus:\n\\[\n1\n+ 2\n\\]\n$$\n3\n$$": ["1+2", "3"],
        "\\(50% = $5\\)": ["50%=$5"],
    }.items():
        assert shown(page, reply)["formulas"] == formulas, reply


def test_money_arithmetic_and_broken_formulas_stay_as_written(reader, page):
    reader.open()
    for reply in (
        "It is $5 and $10, or $5-$10.",
        "Either 5$ or 6$, in US$ or CA$.",
        "From $20 for adults to ($) nothing.",
        "$3*4=$<<3*4=12>>12",
        "2*3*4 and (1+1)*x*y",
        "Call __init__ and steps[0](x).",
        "$$ is cheap\nand this is no formula",
        "\\(\\nosuchcommand{x}\\)",
        "\\(\\def\\a{\\a\\a}\\a\\)",
        "[note]: https://127.0.0.1/note",
        "42.",
    ):
        assert shown(page, reply)["text"] == reply
    code = "def f(x):\n    # twice\n    return x"
    assert shown(page, f"# Here\n{code}", code)["tags"] == []
    assert shown(page, f"```python\n{code} # $a$\n```", code)["tags"] == ["pre"]


def test_signs_backslashes_and_cells_that_markdown_would_drop_are_kept(reader, page):
    reader.open()
    for reply in (
        "SELECT COUNT(*) FROM a HAVING COUNT(*) > 1",
        "3 *(4+5)* 2",
        "5²*3*2",
        ">= 5 is enough",
        "Match \\d+\\.\\d+ and write &lt; for it.",
        "| a | b |\n|---|---|\n| 1 | 2 | 99 |",
        "```the answer is 42\nx\n```",
    ):
        assert shown(page, reply)["text"] == reply
    assert shown(page, "It is *not* **\\$5**.")["text"] == "It is not $5."

    signs = """(reply) => {
        document.body.append(replyView(reply, null)[0]);
        const items = [...document.querySelectorAll(".markdown li")];
        return items.map((each) => getComputedStyle(each).listStyleType);
    }"""
    assert page.evaluate(signs, "10\n- 4\n+ 2\n* 3") == ['"- "', '"+ "', '"* "']
