"""`lostconv compare`: two evaluations, paired by instruction."""

import json
from itertools import groupby

from rich import box
from rich.table import Table

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home
from lostconv_assets.regression.comparison import Comparison
from lostconv_assets.regression.pairs import Pairing, as_json, compare_named
from lostconv_assets.regression.sentences import describe_interval, describe_verdict, signed
from lostconv_assets.regression.sides import Side
from lostconv_assets.text import plain


def compare(
    a: str,
    b: str,
    instructions: str | None,
    tasks: list[str] | None,
    common: bool,
    margin: float | None,
    output_format: str,
) -> int:
    pairing = Pairing(a, b, instructions, tasks or [], common, margin)
    before, after, comparison = compare_named(
        pairing, Home.from_environment(), load_config(), TerminalWatcher()
    )
    if output_format == "json":
        print(json.dumps(as_json(before, after, comparison), indent=2))
    else:
        _print(before, after, comparison)
    return int(comparison.verdict == "regressed")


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
