"""`lostconv compare`: two evaluations, paired by instruction."""

import json
from dataclasses import asdict
from itertools import groupby, product

from rich import box
from rich.table import Table

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out, plain
from lostconv_assets.config.file import Config, load_config
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.records import FULL_MARKS
from lostconv_assets.regression.baseline import find_baseline, regraded
from lostconv_assets.regression.comparison import Comparison, compare_sides, objections
from lostconv_assets.regression.lookup import all_empty_warning, find_sides, list_choices
from lostconv_assets.regression.sentences import describe_interval, describe_verdict, signed
from lostconv_assets.regression.sides import Side
from lostconv_assets.regression.upgrade import bring_up_to_date
from lostconv_assets.store.connections import open_warehouse

PINNED = "baseline"
IN_JSON = {"evaluation_id", "model", "snapshot", "remedy", "instruction_set", "served_model"}


def compare(
    a: str,
    b: str,
    instructions: str | None,
    tasks: list[str] | None,
    common: bool,
    margin: float | None,
    output_format: str,
) -> int:
    config = load_config()
    margin = config.nightly.margin if margin is None else margin
    if not 0 < margin <= FULL_MARKS:
        raise InputError("--margin must be above 0 and at most 100.")
    before, after = _choose(config, a, b, instructions, tasks or [], common)
    with open_warehouse(Home.from_environment()) as warehouse:
        for warning in filter(None, (all_empty_warning(warehouse, side) for side in (before, after))):
            TerminalWatcher().warn(warning)
    comparison = compare_sides(before, after, tasks or [], margin)
    if output_format == "json":
        print(json.dumps(_as_json(before, after, comparison), indent=2))
    else:
        _print(before, after, comparison)
    return int(comparison.verdict == "regressed")


def _choose(
    config: Config, a: str, b: str, instructions: str | None, tasks: list[str], common: bool
) -> tuple[Side, Side]:
    """Where a name can mean several evaluations, it is enough that just one pair can be compared."""
    home = Home.from_environment()
    bring_up_to_date(home, TerminalWatcher())
    with open_warehouse(home) as warehouse:
        afters = find_sides(warehouse, b, instructions)
        model = afters[0].model
        if a == PINNED and a not in config.models:
            if not (pinned := find_baseline(home, model, config.watch_of(model))):
                raise InputError("No baseline is pinned. `lostconv baseline MODEL` pins one.")
            befores = [regraded(warehouse, pinned).side]
        else:
            befores = find_sides(warehouse, a, instructions)
        pairs = [(pair, objections(*pair, tasks, common)) for pair in product(befores, afters)]
        fair = [pair for pair, against in pairs if not against]
        if len(fair) == 1:
            return fair[0]
        if fair:
            sides = [side for pair in fair for side in pair]
            raise InputError(f"These names can mean several evaluations. {list_choices(warehouse, sides)}")
        nearest, fewest = min(pairs, key=lambda each: len(each[1]))
        lines = [f"{a} and {b} cannot be compared.", *fewest]
        if len(pairs) > 1:
            ids = " against ".join(side.evaluation_id for side in nearest)
            choices = list_choices(warehouse, [*befores, *afters] if a != PINNED else afters)
            lines.append(f"That is {ids}, but these names can mean several evaluations. {choices}")
    raise InputError("\n".join(lines))


def _as_json(a: Side, b: Side, comparison: Comparison) -> dict[str, object]:
    sides = {
        name: side.model_dump(include=IN_JSON) | {"is_sample": side.is_sample}
        for name, side in (("a", a), ("b", b))
    }
    content = asdict(comparison)
    for figure in content["figures"]:
        figure |= figure.pop("difference")
    return sides | content


def _print(a: Side, b: Side, comparison: Comparison) -> None:
    for name, side in (("A", a), ("B", b)):
        served = f", served by {side.served_model}" if side.served_model else ""
        out.print(plain(f"{name}: {side.label} ({side.evaluation_id}) on {side.instruction_set}{served}"))
    figures = _table(["Setting", "Task", "Metric"], ["N", "A", "B", "B - A", "95%"])
    for setting, group in groupby(comparison.figures, key=lambda figure: figure.setting):
        for figure in group:
            found = figure.difference
            figures.add_row(
                plain(setting.upper()),
                plain(figure.task or "all"),
                figure.metric,
                str(found.n_instructions),
                *(
                    f"{found.before:.1f}",
                    f"{found.after:.1f}",
                    signed(found.change),
                    describe_interval(found),
                ),
            )
        figures.add_section()
    out.print(figures)
    if comparison.most_changed:
        changed = _table(["Changed most in SHARDED", "Task"], ["A", "B", "B - A"])
        for each in comparison.most_changed:
            scores = f"{each.before:.1f}", f"{each.after:.1f}", signed(each.change)
            changed.add_row(plain(each.instruction_id), plain(each.task), *scores)
        out.print(changed)
    for note in comparison.notes:
        out.print(plain(note))
    verdict = describe_verdict(
        comparison.verdict, comparison.judged, comparison.confidence, comparison.margin
    )
    out.print(f"Verdict: {verdict}", style="bold")


def _table(words: list[str], numbers: list[str]) -> Table:
    table = Table(*words, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table
