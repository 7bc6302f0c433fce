"""What each remedy wins back, and what it costs."""

from collections.abc import Iterator

from lostconv_assets.hashing import content_hash
from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import Answer, Block, Chart, Empty, Page, Section, Table
from lostconv_assets.report.columns import SIZE, UNSCORED, dollars, figure, own_link, size, words
from lostconv_assets.report.links import to_figure
from lostconv_assets.report.loss import TOO_FEW, has_enough_instructions
from lostconv_assets.report.names import grouped, named
from lostconv_assets.report.source import SUBJECT_KEY, Source, key_of, results_behind, results_of
from lostconv_assets.report.wording import counted, file_name, interval, number, provenance, too_few
from lostconv_assets.store.tables import Row

LEDE = (
    "A remedy wraps the model to keep it on track. Each is set against the same model without it, on the "
    "same instructions. A gain is clear only where its interval stays above 0."
)
GROUP = ("assistant_id", "protocol_id", "instruction_set", "setting")


def pages(source: Source) -> Iterator[Page]:
    rows = [
        row | {"subject": source.evaluations[key_of(row, SUBJECT_KEY)]}
        for row in source.rows(
            "select * from remedies"
            " order by model, snapshot, persona nulls first, setting <> 'sharded', setting, remedy"
        )
    ]
    groups = grouped(rows, *GROUP)
    leads = [
        each[0]["subject"]
        | {"remedy": None, "setting": each[0]["setting"], "id": content_hash(key_of(each[0], GROUP))}
        for each in groups
    ]
    sections, answers = [], []
    for lead, group in zip(named(leads, "id", "setting"), groups, strict=True):
        anchor, title = f"remedies-{lead['id'][:8]}", f"{lead['name']} in {lead['setting'].upper()}"
        shown = [_shown(source, row, group) for row in group]
        sections.append(Section(anchor, title, "", [*_blocks(lead, shown)]))
        answers.append(_answer(title, shown))
    empty = Empty.until_run("No remedy has been tried.", "--experiment remedies")
    yield Page(
        "remedies.html",
        "What fixes it, and at what cost?",
        LEDE,
        sections or [Section("remedies", "", "", [empty])],
        answers,
    )


def _shown(source: Source, row: Row, group: list[Row]) -> Row:
    subject = row["subject"]
    results = results_behind(row, subject)
    paired = results_of([subject, *source.relatives(subject, remedy=None)], "full", row["setting"])
    link = to_figure(row, "remedy_performance", results, paired)
    return row | {"name": _name(row, group), "results": results_of([subject], row["setting"]), "link": link}


def _blocks(lead: Row, rows: list[Row]) -> Iterator[Block]:
    yield glossary.remedies(row["remedy"] for row in rows)
    results = results_of(rows)
    basis = f"Model: {lead['name']}. Setting: {lead['setting'].upper()}. {provenance(results, rows)}"
    name = file_name("remedies", lead["name"], lead["setting"])
    is_priced = all(row["extra_cost_usd"] is not None for row in rows) and any(
        row["plain_cost_usd"] for row in rows
    )
    if scored := [row for row in rows if row["gain"] is not None]:
        key, scale, style = ("extra_cost_usd", 1000, "+,.2f") if is_priced else ("extra_tokens", 1, "+,.0f")
        is_even = len(set(map(size, scored))) == 1
        by_label = {row["name"] if is_even else f"{row['name']} ({size(row)})": row for row in scored}
        svg = charts.gain_and_cost(
            {label: charts.mark(row, "gain") for label, row in by_label.items()},
            {label: scale * row[key] for label, row in by_label.items() if row[key] is not None},
            "Extra USD for 1,000 conversations" if is_priced else "Extra tokens a conversation",
            style,
        )
        sizes = (
            counted(scored[0]["n_instructions"], "instruction") if is_even else "each name has its n and runs"
        )
        caption = f"{too_few(scored)}The gain with its 95% interval, paired by instruction; {sizes}. {basis}"
        yield Chart(name, "Gain against cost", caption, svg)
    yield glossary.settings(["full", lead["setting"]]) | glossary.measures("Unreliability")
    yield Table(
        name,
        "Remedies",
        "Scores from 0 to 100, with 95% intervals. The gap is FULL minus no remedy. Costs are for a mean "
        f"conversation, and cover the assistant and the remedy. {basis}",
        [
            words("Remedy", "name"),
            figure("FULL", "full_performance", group="Performance"),
            figure("Without", "plain_performance", group="Performance"),
            figure("With", "remedy_performance", link=own_link, group="Performance"),
            figure("Gain", "gain", "+.1f"),
            figure("Gap closed", "gap_closed", ".0f", "%"),
            figure("Change in unreliability", "unreliability_change", "+.1f"),
            figure("Tokens", "extra_tokens", "+,.0f", group="Extra cost"),
            dollars("USD", "extra_cost_usd", "+", group="Extra cost"),
            SIZE,
            UNSCORED,
        ],
        rows,
    )


def _name(row: Row, group: list[Row]) -> str:
    if sum(other["remedy"] == row["remedy"] for other in group) == 1:
        return str(row["remedy"])
    details = [f"version {row['remedy_version']}", row["remedy_model"], row["evaluation_id"][:6]]
    return f"{row['remedy']} ({', '.join(filter(None, details))})"


def _answer(about: str, rows: list[Row]) -> Answer:
    scored = sorted((row for row in rows if row["gain"] is not None), key=lambda row: -row["gain"])
    if not scored:
        why = "No instruction has a score in FULL, without a remedy and with one."
        return Answer(f"No gain is measured yet for {about}.", why)
    # Where a remedy changed nothing that was sent, any gain is chance.
    judged = [row for row in scored if interval(row, "gain") and row["n_rewritten"]]
    helps, hurts = (
        [row for row in judged if row["gain_low"] > 0],
        [row for row in judged if row["gain_high"] < 0],
    )
    harm = f" A clear loss: {_gains(hurts)}." if hurts else ""
    if not helps:
        few = (
            ""
            if has_enough_instructions(scored[0])
            else f" {TOO_FEW}, and it has {scored[0]['n_instructions']}."
        )
        detail = f"The best measured is {_gains(scored[:1])}.{few}{harm}"
        return Answer(f"No remedy gives {about} a gain that is clear of chance.", detail, "unsure")
    best, *others = helps
    detail = f"Its 95% interval is {interval(best, 'gain', '+.1f')}."
    if others:
        is_close = any(row["gain_high"] >= best["gain_low"] for row in others)
        detail += f" Also a clear gain: {_gains(others)}."
        if len({(row["n_instructions"], *row["tasks"]) for row in helps}) > 1:
            detail += " They were tried on different instructions, so their order says little."
        elif is_close:
            detail += " The intervals overlap, so their order may be chance."
    claim = (
        f"For {about}, the largest clear gain is that of {best['name']}: {number(best['gain'], '+.1f')} "
        "points."
    )
    return Answer(claim, detail + harm, "gain")


def _gains(rows: list[Row]) -> str:
    return ", ".join(f"{row['name']} ({number(row['gain'], '+.1f')})" for row in rows)
