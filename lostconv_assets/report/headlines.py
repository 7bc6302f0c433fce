"""A leaderboard row in plain words."""

from lostconv_assets.report.blocks import Finding
from lostconv_assets.report.wording import MISSING, WIDEST_RATIO, counted, listed, number, runs
from lostconv_assets.store.tables import Row

BARS = {"full": "In one message", "concat": "As one list", "sharded": "Over several turns"}


def finding(row: Row, by_task: list[Row], link: str) -> Finding:
    scores = {setting: row[f"{setting}_performance"] for setting in BARS}
    shown = [setting for setting, score in scores.items() if score is not None]
    if "full" in shown and "sharded" in shown:
        shown = ["full", "sharded"]
    bars = [(BARS[setting], scores[setting]) for setting in shown]
    retention = row["sharded_retention"]
    if retention is None:
        claim, certainty = _without_retention(row)
        return Finding(row["name"], claim, certainty, _basis(row), MISSING, "none", bars, link)
    change = round(retention - 100)
    verb = f"loses {-change}% of" if change < 0 else f"gains {change}% on" if change else "keeps all of"
    # The loss is a mean of ratios and the bars are means of scores, so one does not give the other.
    where = " on the average task" if len(row["tasks"]) > 1 else ""
    claim = f"{verb} its score{where} when a request arrives over several turns."
    tone, certainty = _certainty(row["sharded_retention_low"], row["sharded_retention_high"])
    headline = number(change, "+.0f" if change else ".0f") + "%"
    tasks = {
        each["task"] for each in by_task if each["setting"] == "sharded" and each["retention"] is not None
    }
    left_out = set(row["tasks"]) - tasks
    basis = _basis(row) + (f" \N{MIDDLE DOT} the loss leaves out {listed(left_out)}" if left_out else "")
    return Finding(row["name"], claim, certainty, basis, headline, tone, bars, link)


def _certainty(low: float | None, high: float | None) -> tuple[str, str]:
    if low is None or high is None:
        return "unsure", "There are too few instructions to say how sure that is."
    if high < 100:
        return (
            "loss",
            f"The loss is clear: it lies between {100 - high:.0f}% and {100 - low:.0f}% (95% interval).",
        )
    if low > 100:
        return "gain", f"The gain is clear: it is at least {low - 100:.0f}% (95% interval)."
    gain = f"over {WIDEST_RATIO - 100}" if high > WIDEST_RATIO else f"{high - 100:.0f}"
    return "unsure", (
        f"Any difference may be chance: the 95% interval runs from a loss of {100 - low:.0f}% to a gain of "
        f"{gain}%. More instructions would narrow it."
    )


def _without_retention(row: Row) -> tuple[str, str]:
    missing = [setting.upper() for setting in ("full", "sharded") if row[f"{setting}_performance"] is None]
    if not row["n_instructions"]:
        return "has no score yet.", "None of its conversations is completed."
    if missing:
        return (
            "has no measured loss yet.",
            f"It needs a score in {' and '.join(missing)} on the same instructions.",
        )
    if row["tasks"] == ["translation"]:
        return "was run on translation alone.", "That task is a control, and is left out of the loss."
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
