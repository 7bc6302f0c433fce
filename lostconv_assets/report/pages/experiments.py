"""Gradual sharding, temperature, personas, and every result in any setting."""

from collections.abc import Iterator

from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import Answer, Block, Chart, Empty, Page, Pair, Section, Table
from lostconv_assets.report.columns import (
    MODEL,
    PASS_K,
    SIZE,
    TASK,
    UNSCORED,
    figure,
    own_link,
    setting,
    words,
)
from lostconv_assets.report.links import to_figure, to_result
from lostconv_assets.report.names import grouped, name_of
from lostconv_assets.report.pages import personas
from lostconv_assets.report.source import (
    SUBJECT_KEY,
    Source,
    key_of,
    results_behind,
    results_of,
    setting_order,
)
from lostconv_assets.report.wording import counted, file_name, joined, provenance, too_few
from lostconv_assets.store.tables import Row

SPREAD = [figure("Aptitude", "aptitude"), figure("Unreliability", "unreliability")]
FIGURES = [figure("Performance", "performance", link=own_link), *SPREAD, SIZE]
TERMS = glossary.measures("Performance", "Aptitude", "Unreliability")
SWEEPS = "select * from temperature_sweeps order by model, sweep_id, temperature desc, user_temperature desc"


def pages(source: Source) -> Iterator[Page]:
    steps, sweeps = [*_steps(source)], [*_sweeps(source)]
    by_persona, persona_answers = personas.experiment(source)
    settings = glossary.settings(row["setting"] for row in source.results)
    remedies = glossary.remedies(row["remedy"] for row in source.results)
    sections = [
        Section(
            "gradual",
            "How many turns does it take?",
            "The same facts are cut into more and more shards. In the paper, the damage starts at two.",
            [block for each in steps for block in _gradual(*each)]
            or [_empty("No model has scores for the same instructions, cut in several ways.", "gradual")],
        ),
        Section(
            "temperature",
            "Does a lower temperature help?",
            "In the paper it steadies a single turn, but a conversation stays unreliable even at 0.",
            [block for each in sweeps for block in _temperatures(*each)]
            or [
                _empty(
                    "No model has two runs or more of the same instructions at two temperatures.",
                    "temperature",
                )
            ],
        ),
        by_persona,
        Section(
            "all",
            "Every result",
            "Each model, task and setting, with RECAP, SNOWBALL and the variants in imported logs.",
            [TERMS | glossary.measures("pass^k") | settings | remedies, _everything(source)]
            if source.results
            else [_empty("Nothing has been run.", "recap-snowball")],
        ),
    ]
    answers = [
        *(_first_cut(*each) for each in steps),
        *(_cooling(*each) for each in sweeps),
        *persona_answers,
    ]
    lede = "The paper's further experiments, and other kinds of user."
    yield Page("experiments.html", "What changes the loss?", lede, sections, answers)


def _empty(reason: str, experiment: str) -> Empty:
    return Empty.until_run(reason, f"--experiment {experiment}")


def _linked(rows: list[Row], is_cut: bool = False) -> list[Row]:
    """Each of these rows rests on the instructions that have a score in the `results` of them all."""
    paired = results_of(rows)
    return [row | {"link": to_figure(row, "performance", row["results"], paired, is_cut)} for row in rows]


def _steps(source: Source) -> Iterator[tuple[str, list[Row]]]:
    """Each model's name, with its rows of `gradual_sharding`."""
    steps = source.by_subject("gradual_sharding")
    for subject in source.subjects:
        rows = [
            row | {"results": results_behind(row, subject)} for row in steps.get(subject["subject_id"], [])
        ]
        if len(rows) > 1:  # a step that was run alone has nothing to be set against
            yield subject["name"], _linked(sorted(rows, key=lambda row: setting_order(row["setting"])))


def _first_cut(model: str, rows: list[Row]) -> Answer:
    first, *between, last = (f"{row['performance']:.1f} in {row['setting'].upper()}" for row in rows)
    claim = f"As the facts are cut into more turns, {model} goes from {first} to {last}."
    detail = f"On the way it scores {joined(between)}. " if between else ""
    detail += f"That is on {counted(rows[0]['n_instructions'], 'instruction')}."
    return Answer(claim, detail, "none", "#gradual", "See each step")


def _gradual(model: str, rows: list[Row]) -> Iterator[Block]:
    places = {{"concat": "1", "sharded": "all"}.get(row["setting"], row["setting"][-1]): row for row in rows}
    has_spread = rows[0]["aptitude"] is not None
    series = {
        key.capitalize(): {place: charts.mark(row, key) for place, row in places.items()}
        for key in (("performance", "unreliability", "aptitude") if has_spread else ("performance",))
    }
    name, title = file_name("gradual-sharding", model), f"{model}, by number of shards"
    caption = (
        f"Over the {counted(rows[0]['n_instructions'], 'instruction')} with a score at every step; "
        "performance has its 95% interval. One shard is CONCAT. "
        + "Aptitude and unreliability use as many runs of an instruction as every step has. " * has_spread
        + provenance(results_of(rows), rows)
    )
    chart = Chart(
        name, title, too_few(rows) + caption, charts.lines(list(places), series, "Shards, one a turn")
    )
    yield glossary.settings(row["setting"] for row in rows) | TERMS
    yield Pair([chart, Table(name, title, caption, [setting(), *FIGURES], rows)])


def _sweeps(source: Source) -> Iterator[tuple[str, list[Row]]]:
    """Each model's name, with its rows of `temperature_sweeps`: by setting, and then from the warmest."""
    for sweep in grouped(source.rows(SWEEPS), "sweep_id"):
        subjects = [source.evaluations[key_of(row, SUBJECT_KEY)] for row in sweep]
        rows: list[Row] = [
            row | {"results": results_behind(row, each)} for row, each in zip(sweep, subjects, strict=True)
        ]
        rows.sort(key=lambda row: setting_order(row["setting"]))
        traits = [trait for trait in subjects[0]["traits"] if not trait.startswith("temperature ")]
        linked = [row for same in grouped(rows, "setting") for row in _linked(same, is_cut=True)]
        yield name_of(subjects[0], traits), linked


def _cooling(model: str, rows: list[Row]) -> Answer:
    warm, *_, cold = grouped(rows, "setting")[-1]
    start, end = (
        f"{row['unreliability']:.1f} at temperature {row['temperature']:g}"
        + (f" ({_user(row)})" if _user(row) else "")
        for row in (warm, cold)
    )
    claim = f"The unreliability of {model} in {warm['setting'].upper()} goes from {start} to {end}."
    detail = f"That is on {counted(warm['n_instructions'], 'instruction')}, at equal runs."
    return Answer(claim, detail, "none", "#temperature", "See each temperature")


def _temperatures(model: str, rows: list[Row]) -> Iterator[Block]:
    temperatures = [f"{each:g}" for each in sorted({row["temperature"] for row in rows}, reverse=True)]
    panels = {
        same[0]["setting"].upper(): {
            (f"{row['temperature']:g}", _user(row)): row["unreliability"] for row in same
        }
        for same in grouped(rows, "setting")
    }
    name = file_name("temperature", model)
    basis = (
        "Over the instructions that were run at every temperature, each cut to as many runs as all the "
        f"temperatures have. {provenance(results_of(rows), rows)}"
    )
    svg = charts.grids(
        temperatures, panels, "Unreliability (0 to 100; lower is steadier)", "Assistant's temperature"
    )
    columns = [
        setting(),
        figure("Assistant", "temperature", "g", group="Temperature"),
        figure("User", "user_temperature", "g", group="Temperature"),
        *FIGURES,
    ]
    chart = Chart(name, f"Unreliability of {model}, by temperature", basis, svg)
    yield glossary.settings(row["setting"] for row in rows) | TERMS
    yield Pair([chart, Table(name, f"{model}, by temperature", basis, columns, rows)])


def _user(row: Row) -> str:
    return "" if row["user_temperature"] is None else f"user at {row['user_temperature']:g}"


def _everything(source: Source) -> Table:
    return Table(
        "results",
        "Every condition",
        "Mean score with its 95% interval, over each row's own n instructions, so rows need not be "
        f"comparable. Compare pass^k only at equal k. {provenance(source.results)}",
        [
            MODEL,
            words("Set", "instruction_set"),
            TASK,
            setting(),
            figure("Performance", "performance", link=to_result),
            *SPREAD,
            *PASS_K,
            SIZE,
            UNSCORED,
        ],
        source.results,
    )
