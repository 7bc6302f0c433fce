"""Leaderboard rows in plain words: each one's loss, and who loses most."""

from collections.abc import Sequence

from lostconv_assets.report.blocks import Answer, Finding
from lostconv_assets.report.loss import TOO_FEW, Loss, Tone, shown_change
from lostconv_assets.report.wording import MISSING, counted, joined, listed, number, points, runs
from lostconv_assets.store.tables import Row

BARS = {"full": "In one message", "concat": "As one list", "sharded": "Over several turns"}


def is_measured(row: Row) -> bool:
    """Whether it has scores in FULL and SHARDED, and had anything to lose."""
    return Loss(row).tone != "none" and bool(row["full_performance"] or row["sharded_performance"])


def finding(row: Row, link: str) -> Finding:
    scores = {setting: row[f"{setting}_performance"] for setting in BARS}
    shown = [setting for setting, score in scores.items() if score is not None]
    if "full" in shown and "sharded" in shown:
        shown = ["full", "sharded"]
    bars = [(BARS[setting], scores[setting]) for setting in shown]
    if not is_measured(row):
        claim, certainty = _why_unmeasured(row)
        return Finding(row["name"], claim, certainty, _basis(row), MISSING, "none", bars, link)
    loss, change = Loss(row), shown_change(row)
    headline = number(change, "+.1f" if change else ".1f")
    certainty = " ".join(filter(None, [loss.certainty, loss.owed_to_wording]))
    return Finding(row["name"], loss.claim, certainty, _basis(row), headline, loss.tone, bars, link)


def who_loses_most(rows: Sequence[Row], where: str) -> Answer:
    """Of measured rows that may be ranked together. `where` names their group, if there are several."""
    first, *others = sorted(rows, key=shown_change)
    loss, change = Loss(first), shown_change(first)
    if change >= 0:
        who = "No model loses" if others else f"{first['name']} does not lose"
        detail = f"The lowest change is that of {first['name']}, which" if others else "It"
        claim = f"{who} points over several turns{where}."
        return Answer(claim, f"{detail} {loss.claim} {loss.certainty}")
    tone: Tone = "loss" if loss.tone == "loss" else "unsure"
    if not others:
        verb = "loses" if tone == "loss" else "may lose"
        claim = f"{first['name']} {verb} {points(change)} over several turns{where}."
        return Answer(claim, loss.certainty, tone)
    if tied := [row for row in others if shown_change(row) == change]:
        names = joined([row["name"] for row in (first, *tied)])
        claim = f"{names} lose most over several turns{where}: {points(change)} each."
        detail = f"For {first['name']}: {loss.certainty}"
    else:
        claim, detail = (
            f"{first['name']} loses most over several turns{where}: {points(change)}.",
            loss.certainty,
        )
    if loss.limits is None:
        return Answer(claim, f"The loss and the order may be chance. {TOO_FEW}, and there are fewer.", tone)
    return Answer(claim, f"{detail} {_against_the_rest(loss, others[len(tied) :])}".strip(), tone)


def _against_the_rest(worst: Loss, rest: Sequence[Row]) -> str:
    if not (rest and worst.limits):
        return ""
    _, smallest_loss = worst.limits
    if close := [row["name"] for row in rest if row["sharded_change_low"] <= smallest_loss]:
        theirs = "that" if len(close) == 1 else "those"
        return f"The order may be chance, since this interval overlaps {theirs} of {joined(close)}."
    return f"That is clearly more than the next, {rest[0]['name']}."


def _why_unmeasured(row: Row) -> tuple[str, str]:
    missing = [setting.upper() for setting in ("full", "sharded") if row[f"{setting}_performance"] is None]
    if not row["n_instructions"]:
        return "has no score yet.", "None of its conversations is completed."
    if missing:
        return (
            "has no measured loss yet.",
            f"It needs a score in {' and '.join(missing)} on the same instructions.",
        )
    return (
        "scores 0 even in one message, so it has nothing to lose.",
        "Try easier instructions or a stronger model.",
    )


def _basis(row: Row) -> str:
    n_runs = runs([row])
    parts = [
        f"{counted(row['n_instructions'], 'instruction')}, {n_runs} run{'s' * (n_runs != '1')} of each",
        f"{row['n_failed']:,} failed, {row['n_unfinished']:,} unfinished",
    ]
    if row["n_instructions_left_out"]:
        parts.append(f"{row['n_instructions_left_out']:,} more left out for lack of a score in some setting")
    if row["tasks_left_out"]:
        parts.append(f"without {listed(row['tasks_left_out'])}")
    return " \N{MIDDLE DOT} ".join(parts)
