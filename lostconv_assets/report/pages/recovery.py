"""The recovery settings, and MultiChallenge."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import Answer, Block, Chart, Empty, Page, Section, Table
from lostconv_assets.report.columns import PASS_K, SIZE, UNSCORED, count, figure, words
from lostconv_assets.report.links import to_result
from lostconv_assets.report.names import grouped
from lostconv_assets.report.pages.analysed import Analysed
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import counted, joined, too_few
from lostconv_assets.store.tables import Row

LEDE = (
    "Real conversations wander: the goal comes late, the user corrects a fact, or the model has already "
    "gone wrong."
)
TERMS = glossary.measures("Aptitude", "Unreliability", "pass^k")
OUTCOMES = [
    figure("Could it", "aptitude"),
    figure("Did it", "performance", link=to_result),
    figure("In SHARDED", "sharded_performance"),
    figure("Facts kept", "kept_rate", ".0f", "%"),
    figure("Recovered", "recovery_rate", ".0f", "%"),
    count("Errors met", "n_errors"),
    SIZE,
    count("Not applicable", "n_not_applicable"),
    UNSCORED,
]


def pages(source: Source) -> Iterator[Page]:
    tables = {name: source.by_result(name) for name in ("recovery", "multichallenge_axes")}
    everyone = [Analysed(subject, tables, is_charted=True) for subject in source.subjects]
    recovering, challenged = [*_once(everyone, "recovery")], [*_once(everyone, "multichallenge_axes")]
    sections = [
        Section(
            "recovery",
            "Recovery",
            "Each setting is SHARDED with one twist, and is set beside plain SHARDED on the same "
            "instructions.",
            [block for each in recovering for block in _recovery(each)]
            or [Empty.until_run("No recovery setting has been run.", "--experiment recovery")],
        ),
        Section(
            "multichallenge",
            "MultiChallenge",
            "Fixed conversations in which only the last reply is the model's, and a judge checks it "
            "against a rubric.",
            [block for each in challenged for block in (TERMS, _axes(each))]
            or [
                Empty.until_run(
                    "MultiChallenge has not been run.", "--experiment multichallenge --judge JUDGE"
                )
            ],
        ),
    ]
    answers = [*chain(*map(_hardest_twist, recovering), *map(_weakest_axis, challenged))]
    yield Page("recovery.html", "Does it find its way back?", LEDE, sections, answers)


def _hardest_twist(analysed: Analysed) -> Iterator[Answer]:
    """Each twist has its own instructions, so they are ranked by their change, not by their score."""
    name = analysed.subject["name"]
    rows = [row for row in analysed.rows("recovery") if row["performance"] is not None]
    paired = [row for row in rows if row["sharded_performance"] is not None]
    unpaired = [*dict.fromkeys(row["setting"].upper() for row in rows if row not in paired)]
    rest = f"Plain SHARDED lacks a score on some instructions of {joined(unpaired)}." if unpaired else ""
    if not paired:
        yield from [Answer(f"What a twist costs {name} is not known yet.", rest)] if rows else []
        return
    row = min(paired, key=lambda row: row["performance"] - row["sharded_performance"])
    setting, size = row["setting"].upper(), counted(row["n_instructions"], "instruction")
    detail = (
        f"In {setting} it scores {row['performance']:.1f} on {size} of {row['task']}, against "
        f"{row['sharded_performance']:.1f} in plain SHARDED. The difference is not tested for chance. {rest}"
    )
    is_worse = row["performance"] < row["sharded_performance"]
    claim = f"{setting} costs {name} the most." if is_worse else f"No twist is seen to lower {name}'s score."
    yield Answer(claim, detail.strip())


def _weakest_axis(analysed: Analysed) -> Iterator[Answer]:
    if rows := [row for row in analysed.rows("multichallenge_axes") if row["performance"] is not None]:
        lowest = min(row["performance"] for row in rows)
        axes = joined([row["axis"] for row in rows if row["performance"] == lowest])
        yield Answer(f"In MultiChallenge, {analysed.subject['name']} scores lowest on {axes}: {lowest:.1f}.")


def _once(everyone: list[Analysed], table: str) -> Iterator[Analysed]:
    """These settings have a script for a user, so evaluations with other users share their rows."""
    seen: set[str] = set()
    for each in everyone:
        if ids := {row["result_id"] for row in each.rows(table)} - seen:
            seen |= ids
            yield each


def _recovery(analysed: Analysed) -> Iterator[Block]:
    rows, model = analysed.rows("recovery"), analysed.subject["name"]
    yield glossary.settings(["sharded", *(row["setting"] for row in rows)]) | glossary.measures("Aptitude")
    if scored := [row for row in rows if row["performance"] is not None]:
        series = {
            same[0]["task"]: {row["setting"].upper(): charts.mark(row, "performance") for row in same}
            for same in grouped(scored, "task")
        }
        yield Chart(
            analysed.name("recovery"),
            f"{model}, by recovery setting",
            analysed.caption(
                f"{too_few(scored)}Mean score with its 95% interval, over the instructions that each setting "
                "applies to.",
                scored,
            ),
            charts.dots(sorted({row["setting"].upper() for row in scored}), series),
        )
    lead = (
        "Could it is aptitude, and did it is the mean score, beside plain SHARDED on the same "
        "instructions. Facts kept is the share of shards that the final answer respects; where no rule "
        "can tell, it needs --judge. Recovered is the share of induced errors that end in a right answer. "
        "Intervals are 95%."
    )
    yield analysed.table("recovery", f"{model}: four outcomes", lead, OUTCOMES, rows)


def _to_axis(row: Row) -> str:
    return f"{to_result(row)}&axis={quote(row['axis'], safe='')}"


def _axes(analysed: Analysed) -> Table:
    rows: list[Row] = analysed.rows("multichallenge_axes")
    return Table(
        analysed.name("multichallenge"),
        f"{analysed.subject['name']}, by axis",
        analysed.caption("The percentage of replies that pass, with its 95% interval.", rows),
        [
            words("Axis", "axis"),
            figure("Performance", "performance", link=_to_axis),
            figure("Aptitude", "aptitude"),
            figure("Unreliability", "unreliability"),
            *PASS_K,
            SIZE,
            UNSCORED,
        ],
        rows,
    )
