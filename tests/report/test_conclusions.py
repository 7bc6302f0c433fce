"""The sentences with which pages open, on rows that are worked out by hand."""

from datetime import date

import pytest

from lostconv_assets.report import signs
from lostconv_assets.report.blocks import Chart
from lostconv_assets.report.export_folder import ExportFolder
from lostconv_assets.report.headlines import who_loses_most
from lostconv_assets.report.nights import last_night
from lostconv_assets.report.pages import causes, personas
from lostconv_assets.report.pages.analysed import Cause
from lostconv_assets.report.snapshot_order import in_order
from lostconv_assets.report.wording import file_name


def model(name, change, width=5, n_instructions=50):
    return {
        "name": name,
        "n_instructions": n_instructions,
        "full_performance": 60,
        "sharded_performance": 60 + change,
        "sharded_change": change,
        "sharded_change_low": change - width,
        "sharded_change_high": change + width,
    }


@pytest.mark.parametrize(
    ("rows", "claim", "detail", "tone"),
    [
        ([model("a", -10), model("b", -40)], "b loses most", "clearly more than the next, a.", "loss"),
        ([model("a", -35), model("b", -40), model("c", 0)], "b loses most", "overlaps that of a.", "loss"),
        ([model("a", -40), model("b", -40)], "a and b lose most", "The loss is clear", "loss"),
        ([model("a", -3), model("b", 0)], "a loses most", "That may be chance", "unsure"),
        ([model("a", -40, 5, 9), model("b", 0, 5, 9)], "a loses most", "needs at least 10", "unsure"),
        ([model("a", -3)], "a may lose 3.0 points", "That may be chance", "unsure"),
        ([model("a", 0), model("b", 10)], "No model loses", "that of a", "none"),
    ],
)
def test_who_loses_most_is_honest_about_ties_and_chance(rows, claim, detail, tone):
    answer = who_loses_most(rows, "")
    assert answer.claim.startswith(claim)
    assert detail in answer.detail
    assert answer.tone == tone


def night(day, verdict):
    figures = {"baseline_performance": 90, "sample_performance": 50, "change": -40, "n_instructions": 5}
    sample = {"night": date(2026, 3, day), "snapshot": f"nightly-2026-03-0{day}", "is_new_version": False}
    return figures | sample | {"model": "m", "baseline": "m", "verdict": verdict}


@pytest.mark.parametrize(
    ("verdicts", "claim"),
    [
        (["regressed", "no change"], "No model regressed in the last night, 2026-03-02."),
        (
            ["no change", "undecided"],
            "The last night, 2026-03-02, found no regression, but did not rule one out.",
        ),
        (
            ["no change", "no verdict"],
            "The last night, 2026-03-02, found no regression, but did not rule one out.",
        ),
        (["regressed", "no verdict"], "m regressed on 2026-03-01, and has had no verdict since."),
        (["no change", "regressed"], "m regressed in the last night, 2026-03-02."),
    ],
)
def test_a_night_that_settles_nothing_is_no_all_clear(verdicts, claim):
    first, *_ = last_night([night(2, verdicts[1]), night(1, verdicts[0])])
    assert first.claim == claim


@pytest.mark.parametrize(
    ("as_run", "ordered"),
    [
        ("step-1000 step-200 step-1.5k", "step-200 step-1000 step-1.5k"),
        ("2B-tokens 500M-tokens", "500M-tokens 2B-tokens"),
        ("epoch-1.5 epoch-1.25 epoch-1", "epoch-1 epoch-1.25 epoch-1.5"),
        ("v1.10 v1.9", "v1.9 v1.10"),
        ("2026-10-01 2026-09-30", "2026-09-30 2026-10-01"),
        ("march april", "march april"),
        ("base step-20 step-3 final", "base step-3 step-20 final"),
    ],
)
def test_snapshots_are_ordered_by_their_numbers_or_else_as_they_were_run(as_run, ordered):
    assert in_order(as_run.split()) == ordered.split()


@pytest.mark.parametrize(
    ("late_score", "full", "strength"), [(80, 80, 0.375), (100, 80, 0.375), (20, 80, 0), (80, None, None)]
)
def test_early_answers_count_only_for_what_waiting_would_have_won(late_score, full, strength):
    fifths = [
        {"fifth": 2, "n_conversations": 10, "performance": 20},
        {"fifth": 3, "n_conversations": 0, "performance": None},
        {"fifth": 5, "n_conversations": 10, "performance": late_score},
    ]
    sign = signs.premature(fifths, full)
    assert sign.strength == strength
    assert f"10 of 20 conversations. Those score 20.0, against {late_score}.0 for the others" in sign.sentence


@pytest.mark.parametrize(
    ("score", "other_strength", "claim"),
    [
        (20, 0.1, "For m, the cause with the most evidence is another."),
        (20, 0.01, "No cause can be singled out for m."),
        (80, 0.01, "None of the measured causes sets m far apart from FULL."),
    ],
)
def test_a_model_that_never_waits_gives_no_evidence_on_waiting(score, other_strength, claim):
    never_waits = signs.premature([{"fifth": 1, "n_conversations": 20, "performance": score}], 80)
    found = [Cause("haste", None, never_waits), Cause("another", None, signs.Sign("errs.", other_strength))]
    answer = causes._answer("m", sorted(found, key=causes._evidence, reverse=True), loses_nothing=False)
    assert answer.claim == claim
    assert ("cannot weigh haste" in answer.detail) == (score < 80)


def test_a_persona_with_a_clear_loss_is_not_hidden_by_a_larger_one_that_may_be_chance():
    rows = [
        {"name": name, "gap_change": gap, "gap_change_low": low, "gap_change_high": 70, "n_instructions": 20}
        for name, gap, low in (("noisy", 30, -10), ("steady", 20, 5))
    ]
    (answer,) = personas._hardest("m", rows)
    assert answer.claim == "m clearly loses more with the persona steady."


def test_the_middle_turns_are_held_against_an_even_share():
    shares = {1: 40, 2: 5, 3: 20, 4: 35}
    sign = signs.middle(
        [{"turn": 4, "shown_turn": at, "citation_percent": each} for at, each in shares.items()]
    )
    assert "25% of the citations in its last summary, where an even share would be 50%" in sign.sentence
    assert sign.strength == 0.5


def test_exports_of_models_with_like_names_do_not_replace_each_other(tmp_path):
    folder, models = ExportFolder(tmp_path), ['../a"/B', "á b", "模型"]
    names = [folder.add(Chart(file_name("chart", each), "", "", each)).name for each in models]
    assert names == ["chart-a-b", "chart-a-b-2", "chart"]
    assert [(tmp_path / "exports" / f"{name}.svg").read_text(encoding="utf-8") for name in names] == models
