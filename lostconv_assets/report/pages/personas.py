"""Personas beside the plain user, and what an assistant draws out of a user whose intent forms."""

import json
from collections.abc import Iterator

from lostconv_assets.hashing import content_hash
from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import Answer, Block, Chart, Empty, Section, Table, Terms
from lostconv_assets.report.columns import SIZE, UNSCORED, count, figure, own_link, words
from lostconv_assets.report.links import to_figure
from lostconv_assets.report.names import grouped, named
from lostconv_assets.report.source import SUBJECT_KEY, Source, key_of, results_behind, results_of
from lostconv_assets.report.wording import file_name, interval, joined, number, provenance
from lostconv_assets.store.tables import Row

GROUP = ("assistant_id", "remedy", "plain_protocol_id", "instruction_set", "setting")
ROWS = """
    select
        personas.*, uncertainty, performance, final_clarity, drawn_out_share, at_limit_share,
        never_given_share, mean_turns, simulated_satisfaction, n_conversations,
        uncertainty.n_instructions as n_forming_instructions
    from personas left join uncertainty using (evaluation_id, instruction_set, setting)
    order by personas.model, personas.snapshot, personas.remedy nulls first, setting <> 'sharded', setting,
        uncertainty nulls first, personas.persona, evaluation_id, instruction_set"""
DEFINITIONS = "select evaluation_id, any_value(persona_json) as persona_json from evaluations group by all"
PERSONA = words("Persona", "name")


def experiment(source: Source) -> tuple[Section, list[Answer]]:
    rows = [row | {"subject": source.evaluations[key_of(row, SUBJECT_KEY)]} for row in source.rows(ROWS)]
    groups = grouped([row for row in rows if not row["subject"]["is_sample"]], *GROUP)
    leads = [
        first["subject"] | {"persona": None, "setting": first["setting"], "id": _id(first)}
        for first, *_ in groups
    ]
    clarity = source.rows("select * from clarity where clarity is not null order by turn")
    definitions = {row["evaluation_id"]: row["persona_json"] for row in source.rows(DEFINITIONS)}
    blocks: list[Block] = []
    answers: list[Answer] = []
    for lead, group in zip(named(leads, "id", "setting"), groups, strict=True):
        shown = [_shown(source, row, group) for row in group]
        about = f"{lead['name']} in {lead['setting'].upper()}"
        blocks.append(Terms({row["name"]: _describe(definitions[row["evaluation_id"]]) for row in shown}))
        blocks += _blocks(about, shown, clarity)
        answers += _hardest(about, shown)
    section = Section(
        "personas",
        "With whom does it get lost?",
        "A persona is a kind of user, played by a model. Each is set against the plain user, on the "
        "same instructions.",
        blocks or [Empty.until_run("No persona has been run.", "--helper HELPER --persona terse")],
    )
    return section, answers


def _describe(persona_json: str | None) -> str:
    persona = json.loads(persona_json or "{}")
    parts = [
        persona.get("manner") and f'Is told: "{persona["manner"].strip()}"',
        persona.get("language") and f"Writes in {persona['language']}.",
        persona.get("uncertainty") is not None
        and (
            f"Makes up their mind as they talk, with {persona['uncertainty']:g}% of the facts unformed at "
            "first."
        ),
    ]
    return " ".join(part for part in parts if part) or "A persona from lostconv.toml."


def _hardest(about: str, rows: list[Row]) -> Iterator[Answer]:
    if not (scored := [row for row in rows if row["gap_change"] is not None]):
        return
    clear = [row for row in scored if interval(row, "gap_change") and row["gap_change_low"] > 0]
    row = max(clear or scored, key=lambda row: row["gap_change"])
    limits = interval(row, "gap_change", "+.1f")
    detail = f"With {row['name']}, the gap from FULL changes by {number(row['gap_change'], '+.1f')} points"
    detail += f" (95% interval {limits})." if limits else ", on too few instructions for an interval."
    if clear:
        names = joined([each["name"] for each in clear])
        claim = f"{about} clearly loses more with the persona{'s' * (len(clear) > 1)} {names}."
    else:
        claim = f"No persona is shown to add to the loss of {about}."
    yield Answer(claim, detail, "loss" if clear else "unsure", "#personas", "See all")


def _id(row: Row) -> str:
    return content_hash(key_of(row, GROUP))


def _shown(source: Source, row: Row, group: list[Row]) -> Row:
    subject = row["subject"]
    plain = source.relatives(subject, protocol_id=row["plain_protocol_id"])
    paired = results_of([subject, *plain], "full", row["setting"])
    link = to_figure(row, "persona_performance", results_behind(row, subject), paired)
    return row | {"name": _name(row, group), "results": results_of([subject], row["setting"]), "link": link}


def _blocks(about: str, rows: list[Row], clarity: list[Row]) -> Iterator[Block]:
    key = file_name(about)
    yield Table(
        f"personas-{key}",
        f"{about}, by persona",
        "Scores from 0 to 100, with 95% intervals, paired by instruction. The added gap is how many more "
        "points are lost since FULL, each side against the FULL in its own language. A replaced turn was "
        f"sent in fixed words, with no manner. {provenance(results_of(rows), rows)}",
        [
            PERSONA,
            figure("FULL", "full_performance", group="Performance"),
            figure("Plain user", "plain_performance", group="Performance"),
            figure("Persona", "persona_performance", link=own_link, group="Performance"),
            figure("Change", "change", "+.1f"),
            figure("Added gap", "gap_change", "+.1f"),
            count("Worded", "n_user_turns", "User's turns"),
            count("Replaced", "n_user_fallbacks", "User's turns"),
            SIZE,
            UNSCORED,
        ],
        rows,
    )
    if forming := [row for row in rows if row["final_clarity"] is not None]:
        yield from _forming(key, about, forming, clarity)


def _forming(key: str, about: str, rows: list[Row], clarity: list[Row]) -> Iterator[Block]:
    basis, row_key = provenance(results_of(rows)), (*SUBJECT_KEY, "setting")
    yield glossary.measures("Uncertainty", "Clarity")
    yield Table(
        f"uncertainty-{key}",
        f"{about}, by the user's uncertainty",
        "Over completed conversations. An unformed fact is drawn out if the assistant asks for it in "
        "time, and else may be given at the turn limit, or never. Satisfaction is from 0 to 1, and "
        "simulated: no person gave it. " + basis,
        [
            PERSONA,
            figure("Uncertainty", "uncertainty", ".0f", "%"),
            figure("Performance", "performance", link=_to_forming),
            figure("Final clarity", "final_clarity", ".0f", "%"),
            figure("Drawn out", "drawn_out_share", ".0f", "%", group="Unformed facts"),
            figure("At the limit", "at_limit_share", ".0f", "%", group="Unformed facts"),
            figure("Never given", "never_given_share", ".0f", "%", group="Unformed facts"),
            figure("Turns", "mean_turns"),
            figure("Simulated satisfaction", "simulated_satisfaction", ".2f"),
            count("Conversations", "n_conversations"),
        ],
        rows,
    )
    series = {
        row["name"]: {
            str(each["turn"]): charts.mark(each, "clarity")
            for each in clarity
            if key_of(each, row_key) == key_of(row, row_key)
        }
        for row in rows
    }
    yield Chart(
        f"clarity-{key}",
        f"Clarity with {about}",
        f"The percentage of the facts made definite. An ended conversation keeps what it had. {basis}",
        charts.lines(max((list(each) for each in series.values()), key=len), series, "Turn", "Clarity (%)"),
    )


def _to_forming(row: Row) -> str | None:
    """Unlike the persona's other score, this one is not paired with the plain user's."""
    return to_figure(row | {"n_instructions": row["n_forming_instructions"]}, "performance", row["results"])


def _name(row: Row, group: list[Row]) -> str:
    """An edited persona keeps its name."""
    is_alone = sum(other["persona"] == row["persona"] for other in group) == 1
    return str(row["persona"]) if is_alone else f"{row['persona']} ({row['evaluation_id'][:6]})"
