"""The rows of `nightly_verdicts`, and what the last night comes to."""

from collections.abc import Iterator
from datetime import date

from lostconv_assets.regression.sentences import describe_level
from lostconv_assets.regression.sides import SAMPLE_PREFIX
from lostconv_assets.report.blocks import Answer
from lostconv_assets.report.loss import TOO_FEW, has_enough_instructions
from lostconv_assets.report.names import grouped
from lostconv_assets.report.source import SUBJECT_KEY, Source, key_of, results_of
from lostconv_assets.report.wording import file_name, interval, joined, number
from lostconv_assets.store.tables import Row

NIGHTS = """
    select * replace (started_at at time zone 'UTC' as started_at) from nightly_verdicts
    order by night desc, model, snapshot desc"""
RECENT_REGRESSIONS = 10
"""So many of each model's get a page of evidence. The report must hold the text that those pages link to."""
TO_EVIDENCE = "See the instructions that newly fail"


def read_nights(source: Source) -> list[Row]:
    """Latest first. Each has its sample's `results`, and a recent regression has a `link` to its evidence."""
    rows = source.rows(NIGHTS)
    for row in rows:
        sample = source.evaluations.get(key_of(row, SUBJECT_KEY))
        row["results"] = results_of([sample], "sharded") if sample else []
    taken: set[str] = set()
    for of_a_model in grouped([row for row in rows if row["verdict"] == "regressed"], "model"):
        for row in of_a_model[:RECENT_REGRESSIONS]:
            name = file_name("regression", row["model"], str(begun(row)))
            name += f"-{len(taken)}" if name in taken else ""
            taken.add(name)
            row["link"] = f"{name}.html"
    return rows


def begun(row: Row) -> date:
    """The date in a sample's snapshot. A list that could not be read has none."""
    day = row["snapshot"].removeprefix(SAMPLE_PREFIX) if row["snapshot"] else str(row["night"])
    return date.fromisoformat(day[: len("YYYY-MM-DD")])


def describe_change(row: Row) -> str:
    scores = f"from {row['baseline_performance']:.1f} in the baseline, {row['baseline']}, to "
    scores += f"{row['sample_performance']:.1f}"
    change = f"SHARDED went {scores}: {number(row['change'], '+.1f')} points"
    if not has_enough_instructions(row):
        return f"{change}. {TOO_FEW}, and this rests on {row['n_instructions']}."
    limits = f"{describe_level(row['confidence'])} interval {interval(row, 'change', '+.1f')}"
    return f"{change} ({limits}), on {row['n_instructions']:,} instructions."


def describe_version(row: Row) -> str:
    if not row["is_new_version"]:
        return ""
    return f" It was served by {row['served_model']}, where it had been {row['previous_served_model']}."


def last_night(nights: list[Row], link: str | None = None) -> Iterator[Answer]:
    """Each regression, then the other verdicts. `link` leads to the page of all nights."""
    if not nights:
        return
    night = nights[0]["night"]
    tonight = [row for row in nights if row["night"] == night]
    regressions = [row for row in tonight if row["verdict"] == "regressed"]
    for row in regressions:
        yield _regression(f"{row['model']} regressed in the last night, {night}.", row)
    # A night with no verdict clears nothing.
    for model, *_ in grouped(tonight, "model"):
        last = next(
            (r for r in nights if r["model"] == model["model"] and r["verdict"] != "no verdict"), None
        )
        if last and last["night"] != night and last["verdict"] == "regressed":
            yield _regression(
                f"{last['model']} regressed on {last['night']}, and has had no verdict since.", last
            )
    if others := [row for row in tonight if row["verdict"] != "regressed"]:
        verdicts = " ".join(
            f"{same[0]['verdict'].capitalize()}: {joined([*dict.fromkeys(row['model'] for row in same)])}."
            for same in grouped(others, "verdict")
        )
        is_settled = all(row["verdict"] in ("no change", "improved") for row in others)
        if regressions:
            claim = "The other samples of that night"
        elif is_settled:
            claim = f"No model regressed in the last night, {night}."
        else:
            claim = f"The last night, {night}, found no regression, but did not rule one out."
        yield Answer(claim, verdicts, "none" if is_settled else "unsure", link, "See every night")


def _regression(claim: str, row: Row) -> Answer:
    start = "" if begun(row) == row["night"] else f" This sample was begun on {begun(row)}."
    detail = describe_change(row) + start + describe_version(row)
    return Answer(claim, detail, "loss", row.get("link"), TO_EVIDENCE)
