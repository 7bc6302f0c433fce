import pytest

from lostconv_assets.sharding import rules
from lostconv_assets.sharding.verification import decide

TEXT = 'Ann buys 3 pens at $1,200.50 each, and twice as many marked "blue".  How much does she pay?'


@pytest.mark.parametrize(
    "reply", ["Here:\n- a b\n- c\nDone.", "1. a b\n2) c", '```json\n["a b", "c"]\n```', "a b\n\nc"]
)
def test_lists_are_read_in_any_usual_form(reply):
    assert rules.read_list(reply) == ["a b", "c"]


def test_an_item_keeps_the_lines_that_it_copies():
    formula = "Let\n\\[x = y^y.\\]"
    reply = f"- {formula}\n- Find\nits root.\nI hope that helps."
    assert rules.read_list(reply, f"{formula} Find\nits root.") == [formula, "Find\nits root."]


def test_segments_are_the_originals_own_words():
    found = rules.locate(["how much does she pay", "Ann  buys 3 pens."], TEXT)
    assert found == ["Ann buys 3 pens", "How much does she pay?"]


def test_a_curly_quote_is_a_straight_one():
    assert rules.locate(["Janet's ducks"], "Janet\u2019s ducks lay eggs.") == ["Janet\u2019s ducks"]
    with pytest.raises(rules.Flaw, match="Bo Ray"):
        rules.check_nothing_lost("Name it \u201cBo Ray\u201d.", ["Name it."])


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (lambda: rules.locate(["Ann buys three pens"], TEXT), "not_verbatim"),
        (lambda: rules.locate(["Ann buys 3 pens", "3 pens at"], TEXT), "segments_overlap"),
        (lambda: rules.check_nothing_lost(TEXT, ["3 pens, twice as many blue"]), "value_lost"),
        (lambda: rules.check_nothing_lost(TEXT, ["3 pens at 1200.5, twice as many"]), "value_lost"),
        (lambda: rules.check_nothing_lost(TEXT, ["3 pens at 1200.5, some blue"]), "value_lost"),
        (lambda: rules.check_nothing_added(TEXT, ["six are blue"]), "value_added"),
    ],
)
def test_flaws_are_named(check, reason):
    with pytest.raises(rules.Flaw) as raised:
        check()
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    ("means", "verdict"),
    [
        ([70, 56, 100], "accepted"),
        ([100, 100, 70], "rejected"),
        ([0, 100, 100], "unverifiable"),
        ([100, 0], "undecided"),
    ],
)
def test_the_gate(means, verdict):
    assert decide(dict(zip(["full", "concat", "shuffle-concat"], means, strict=False)), 3)[0] == verdict
