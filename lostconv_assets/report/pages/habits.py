"""The analyses that are a table alone."""

from dataclasses import replace
from statistics import fmean

from lostconv_assets.report import glossary
from lostconv_assets.report.blocks import Block, Empty, Section
from lostconv_assets.report.columns import count, figure
from lostconv_assets.report.pages.analysed import Analysed, unlabelled
from lostconv_assets.report.source import setting_order
from lostconv_assets.report.wording import points
from lostconv_assets.store.tables import Row

HABITS = {
    "asking_before_answering": (
        "Asking before answering",
        "How often a question comes before any attempt, and the mean score with and without one.",
        [
            figure("Asks first", "asking_percent", ".0f", "%"),
            figure("Answers at once", "at_once_percent", ".0f", "%"),
            figure("If it asks", "asking_performance", group="Score"),
            figure("Otherwise", "other_performance", group="Score"),
            count("Conversations", "n_conversations"),
        ],
    ),
    "assumptions": (
        "Assumed values",
        "Attempts that hold a value which the user had not given. Compare with FULL, where nothing was "
        "withheld.",
        [
            figure("Attempts that assume", "assuming_percent", ".0f", "%"),
            figure("If it assumes", "assuming_performance", group="Score"),
            figure("Otherwise", "other_performance", group="Score"),
            count("Attempts", "n_attempts"),
        ],
    ),
    "reliance_on_attempts": (
        "Reliance on a wrong answer",
        "The share of a wrong answer's words and numbers that survive into the next.",
        [
            figure("All", "surviving_percent", ".0f", "%", group="Surviving"),
            figure("Next is right", "surviving_if_right_percent", ".0f", "%", group="Surviving"),
            figure("Next is wrong", "surviving_if_wrong_percent", ".0f", "%", group="Surviving"),
            figure("Unchanged", "unchanged_percent", ".0f", "%"),
            count("Pairs", "n_pairs"),
        ],
    ),
    "reply_lengths": (
        "Length of a reply",
        "Characters, without thinking.",
        [
            count("Mean", "mean_chars"),
            count("Median", "median_chars"),
            count("At turn 1", "first_reply_chars"),
            count("Replies", "n_replies"),
        ],
    ),
}
DROP = [
    figure("FULL", "full_performance", group="Performance"),
    figure("Setting", "performance", group="Performance"),
    figure("In all", "performance_drop", group="Points lost"),
    figure("To aptitude", "drop_from_aptitude", group="Points lost"),
    figure("To unreliability", "drop_from_unreliability", group="Points lost"),
    count("Instructions", "n_instructions"),
]


def drop(analysed: Analysed, drops: list[Row]) -> Section:
    return Section(
        "drop",
        "Less able, or less reliable?",
        "A drop has two parts: the best runs get worse, or the usual run falls further behind the best.",
        [glossary.measures("Aptitude", "Unreliability"), _drop(analysed, drops)],
        _parts(analysed, drops),
    )


def _parts(analysed: Analysed, drops: list[Row]) -> str:
    rows = [row for row in drops if row["n_instructions"] and row["setting"] == analysed.main_setting]
    if not rows:
        return ""
    able, reliable = (
        fmean(row[f"drop_from_{part}"] for row in rows) for part in ("aptitude", "unreliability")
    )
    name, setting = analysed.subject["name"], analysed.main_setting.upper()
    if round(able + reliable, 1) <= 0:
        return f"At equal runs, {name} scores no lower in {setting} than in FULL."
    loss = f"At equal runs, {name} loses {points(able + reliable)} in {setting}"
    if round(able, 1) <= 0:
        return f"{loss}, all through unreliability: its best runs are no worse."
    if round(reliable, 1) <= 0:
        return f"{loss}, all through aptitude: even its best runs are worse."
    return f"{loss}: {able:.1f} because its best runs are worse, and the rest because it is less reliable."


def habits(analysed: Analysed) -> Section:
    blocks: list[Block] = [
        replace(analysed.table(name, title, lead, columns, rows), is_folded=True)
        for name, (title, lead, columns) in HABITS.items()
        if (rows := analysed.rows(name))
    ]
    return Section("habits", "More habits", "", blocks + unlabelled(analysed.rows("asking_before_answering")))


def _drop(analysed: Analysed, drops: list[Row]) -> Block:
    ids = {(row["task"], row["setting"]): row["result_id"] for row in analysed.subject["results"]}
    rows = [row | {"result_id": ids[row["task"], row["setting"]]} for row in drops if row["n_instructions"]]
    if not rows:
        return Empty.until_run("This needs two runs or more in FULL and in another setting.", "--runs 10")
    rows.sort(key=lambda row: (row["task"], setting_order(row["setting"])))
    lead = "Each instruction is cut to as many runs as both settings have. The two parts add up to the drop."
    return analysed.table("drop_split", "The drop from FULL, in its two parts", lead, DROP, rows)
