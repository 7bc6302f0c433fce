"""Searching what was said, and the filters beside the search box."""

import pytest
from playwright.sync_api import expect

from tests.support.transcript_world import MARKUP

pytestmark = pytest.mark.slow


def test_typing_finds_what_either_side_said_and_leads_to_the_turn(reader, page):
    reader.open()
    page.locator("#search").press_sequentially("ASSUME")
    reader.expect_count(reader.saying("assume"))
    expect(page.locator("tbody mark")).to_have_text(["assume"] * len(reader.ids(reader.saying("assume"))))
    expect(page.locator(".excerpt").first).to_have_text(
        "Turn 3, model: I assume that is all. The answer is 20."
    )
    expect(page.locator("#sample, .uncovered")).to_have_count(0)

    page.locator("#search").fill(" 4007   yellow ")
    reader.expect_count(reader.saying("4007 yellow"))
    page.locator("tbody tr", has_text="Turn 4, user").first.locator(".excerpt").click()
    expect(page.locator(".turn:focus .said.user mark")).to_have_text("4007 yellow")
    expect(page.locator(".turn:focus .said.user mark")).to_be_in_viewport()


def test_calls_results_and_ids_are_searched_and_the_words_are_only_text(reader, page):
    reader.open()
    wanted = reader.id_of("model = 'silent'")
    for words, where, speaker in [
        ("tromsø", "model = 'desk' and setting = 'sharded'", "Turn 1, tool call"),
        ("11:30", "model = 'desk' and setting = 'full'", "Turn 1, tool result"),
        (wanted, f"conversation_id = '{wanted}'", "Conversation id"),
        (MARKUP, reader.saying(MARKUP), "model"),
    ]:
        page.locator("#search").fill(words)
        expect(page.locator(".excerpt .where").first).to_contain_text(speaker)
        reader.expect_count(where)
    assert page.locator("main :is(script, img, b)").count() == 0

    page.locator("#search").fill("answer.*(\\")
    reader.expect_count("false")
    page.get_by_role("link", name="Clear the search").click()
    reader.expect_count()
    expect(page.locator("#search")).to_have_value("")


def test_each_filter_narrows_the_list_and_has_a_link(reader, page):
    reader.open()
    where = "true"
    for name, value, condition in [
        ("samples", "Leave them out", "snapshot is null"),
        ("remedy", "No remedy", "remedy is null"),
        ("persona", "No persona", "persona is null"),
        ("task", "math", "task = 'math'"),
        ("setting", "SHARDED", "setting = 'sharded'"),
        ("outcome", "lost", "score = 0"),
        ("label", "answer attempt", "conversation_id in (select conversation_id from attempts)"),
        ("model", "wavering", "model = 'wavering'"),
    ]:
        n_before = len(reader.ids(where))
        page.locator(f"#{name}").select_option(label=value)
        where += f" and {condition}"
        assert 0 < len(reader.ids(where)) < n_before, name
        reader.expect_count(where)
    page.locator("#search").fill("4001")
    reader.expect_count(f"{where} and {reader.saying('4001')}")
    page.reload()
    reader.expect_count(f"{where} and {reader.saying('4001')}")
    expect(page.locator("#samples")).to_have_value("none")

    for fragment, where in [
        ("samples=only", "snapshot like 'nightly%'"),
        ("cause=reply", "model = 'derailed'"),
    ]:
        reader.open(fragment)
        reader.expect_count(where)


def test_a_phrase_is_found_as_a_reader_would_type_it(reader, page):
    reader.open()
    for words, text, match in [
        ("cafe", "Un CAFÉ noir", "CAFÉ"),
        ("café", "a cafe, a", "cafe"),
        ("café noir", "cafe\u0301 noir", "cafe\u0301 noir"),
        ('"final answer"', "My final answer.", "final answer"),
        ('say "no', "I say “no”", "say “no"),
        ("Answer: 42", "**Answer:** 42", "Answer:** 42"),
        ("call f now", "call `f` now", "call `f` now"),
        ("한국", "한국어", "한국"),
        ("2 3", "2 * 3", None),
        ("23", "2**3", None),
    ]:
        found = page.evaluate("([words, text]) => patternOf(words).exec(text)?.[0]", [words, text])
        assert found == match, words

    page.locator("#search").fill("assume apples")
    expect(page.locator(".empty")).to_contain_text("sought as one phrase")


def test_a_few_characters_do_not_match_an_id_by_chance(reader, page):
    wanted = reader.id_of("model = 'silent'")
    reader.open(f"search={wanted[:8]}")
    expect(page.locator(".excerpt .where")).to_contain_text("Conversation id")
    page.locator("#search").fill(wanted[:3])
    expect(page.locator(".list")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".list")).not_to_contain_text("Conversation id")
