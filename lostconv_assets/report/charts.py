"""The kinds of chart. Each takes figures as the warehouse gives them, and returns SVG."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from lostconv_assets.report import palette
from lostconv_assets.report.chart_style import add_legend, canvas, label, to_svg
from lostconv_assets.report.exports import one_line
from lostconv_assets.report.loss import shown_limits
from lostconv_assets.report.wording import number
from lostconv_assets.store.tables import Row

SCORE = "Score (0 to 100)"
MOST_LEVEL_CHARACTERS = 66
"""With more along an axis, its names are slanted so that they do not collide."""
MOST_SLANTED_NAMES = 20


class Mark(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


Series = Mapping[str, Mapping[str, Mark]]
"""By the series' name, then by the place on the axis."""


def lines(places: Sequence[str], series: Series, x_label: str, y_label: str = SCORE) -> str:
    with canvas(3.1) as figure:
        axes, entries = figure.subplots(), dict[str, Artist]()
        has_intervals = any(each.low is not None for marks in series.values() for each in marks.values())
        for at, (name, (colour, marker)) in enumerate(_styles(series).items()):
            # So that one interval does not hide another.
            shift = 0.06 * (at - (len(series) - 1) / 2) * has_intervals
            entries[name] = _line(axes, places, series[name], colour, marker, shift)
        axes.set(xlabel=label(x_label, 80), ylabel=y_label, ylim=(0, 100))
        if len(places) * max(map(len, places)) > MOST_LEVEL_CHARACTERS:
            step = math.ceil(len(places) / MOST_SLANTED_NAMES)
            names = [label(place, 20) for place in places[::step]]
            axes.set_xticks(
                range(0, len(places), step), names, rotation=40, ha="right", rotation_mode="anchor"
            )
        add_legend(figure, entries)
        return to_svg(figure)


def panels(places: Sequence[str], series: Series, levels: Series, x_label: str, y_label: str) -> str:
    """A line in a panel of its own for each series, whose `levels` are ruled across it."""
    n_rows = math.ceil(len(series) / 3)
    with canvas(0.8 + 1.6 * n_rows) as figure:
        entries: dict[str, Artist] = {}
        for place, (name, (colour, marker)) in enumerate(_styles(series).items(), 1):
            axes = figure.add_subplot(n_rows, math.ceil(len(series) / n_rows), place)
            _line(axes, places, series[name], colour, marker)
            for level, found in levels.get(name, {}).items():
                dashes = "--" if level == "FULL" else ":"
                entries[level] = axes.axhline(found.value, color=palette.GREY, linestyle=dashes, linewidth=1)
            highest = max(each.value for each in [*series[name].values(), *levels.get(name, {}).values()])
            axes.set(title=label(name), ylim=(0, 1.15 * highest or 1))
            axes.locator_params(axis="y", nbins=4, integer=True)
        figure.supxlabel(label(x_label, 80), fontsize="medium")
        figure.supylabel(y_label, fontsize="medium")
        if entries:
            add_legend(figure, entries)
        return to_svg(figure)


def dots(names: Sequence[str], series: Series) -> str:
    """A row for each name, and in it a dot with its interval for each series."""
    with canvas(_height(names, len(series))) as figure:
        axes, entries = _rows(figure, names), dict[str, Artist]()
        for name, (colour, marker) in _styles(series).items():
            entries[name] = _dots(axes, _placed(names, series, name), colour, marker)
        axes.set_xlim(0, 100)
        add_legend(figure, entries)
        return to_svg(figure)


def boxes(names: Sequence[str], series: Series) -> str:
    """A box from each mark's low to its high, with a line at its value."""
    with canvas(_height(names, len(series))) as figure:
        axes, entries = _rows(figure, names), dict[str, Artist]()
        for name, (colour, _) in _styles(series).items():
            marks, fill = _placed(names, series, name), to_rgba(colour, 0.35)
            axes.bxp(
                [
                    {"med": value, "q1": low, "q3": high, "whislo": low, "whishi": high}
                    for value, low, high in marks.values()
                ],
                list(marks),
                widths=0.56 / len(series),
                orientation="horizontal",
                patch_artist=True,
                manage_ticks=False,
                showcaps=False,
                showfliers=False,
                boxprops={"facecolor": fill, "edgecolor": colour, "linewidth": 0.8, "clip_on": False},
                medianprops={"color": palette.INK, "linewidth": 1.4, "clip_on": False},
                whiskerprops={"visible": False},
            )
            entries[name] = Patch(facecolor=fill, edgecolor=colour)
        axes.set_xlim(0, 100)
        add_legend(figure, entries)
        return to_svg(figure)


def gain_and_cost(gains: Mapping[str, Mark], costs: Mapping[str, float], cost_label: str, style: str) -> str:
    names = list(gains)
    with canvas(_height(names, 1)) as figure:
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=[4, 3], gridspec_kw={"wspace": 0.08})
        _label_rows(left, names, "Points gained over no remedy")
        left.axvline(0, color=palette.GREY, linewidth=0.8)
        _dots(left, dict(enumerate(gains.values())), palette.BLUE, "o")
        bars = right.barh([names.index(name) for name in costs], list(costs.values()), 0.5, color="#aab3bb")
        right.bar_label(bars, [number(cost, style) for cost in costs.values()], padding=3)
        right.axvline(0, color=palette.GREY, linewidth=0.8)
        right.use_sticky_edges = False
        right.margins(x=0.45)
        right.set_xlabel(cost_label)
        right.set_xticks([0], ["0"])
        right.spines["left"].set_visible(False)
        right.tick_params(left=False)
        return to_svg(figure)


def grids(
    rows: Sequence[str], panels: Mapping[str, Mapping[tuple[str, str], float]], x_label: str, y_label: str
) -> str:
    """A panel of shaded figures, from 0 to 100, for each name. Keys are (row, column)."""
    columns = {name: list(dict.fromkeys(column for _, column in cells)) for name, cells in panels.items()}
    shades = LinearSegmentedColormap.from_list("drop", ["#fffaf5", f"#{palette.SHADES['drop-5']}"])
    most = max(1.0, *(value for cells in panels.values() for value in cells.values()))
    with canvas(1.0 + 0.3 * len(rows)) as figure:
        widths = [len(each) for each in columns.values()]
        (all_axes,) = figure.subplots(1, len(panels), sharey=True, squeeze=False, width_ratios=widths)
        for axes, (name, cells) in zip(all_axes, panels.items(), strict=True):
            values = [[cells.get((row, column), math.nan) for column in columns[name]] for row in rows]
            axes.pcolormesh(values, cmap=shades, vmin=0, vmax=most, edgecolors="white", linewidth=1)
            for (row, column), value in cells.items():
                middle = columns[name].index(column) + 0.5, rows.index(row) + 0.5
                axes.text(*middle, f"{value:.0f}", ha="center", va="center", in_layout=False)
            axes.set_xticks([n + 0.5 for n in range(len(columns[name]))], columns[name])
            axes.set_yticks([n + 0.5 for n in range(len(rows))], rows)
            axes.set(title=name, ylim=(len(rows), 0))
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        all_axes[0].set_ylabel(y_label)
        figure.supxlabel(x_label, fontsize="medium")
        return to_svg(figure)


def history(nights: Sequence[str], series: Series, colours: Mapping[str, str]) -> str:
    with canvas(2.9) as figure:
        axes, entries = figure.subplots(), dict[str, Artist]()
        axes.axhline(0, color=palette.GREY, linewidth=0.8)
        for (verdict, colour), marker in zip(colours.items(), palette.MARKERS, strict=False):
            marks = {nights.index(night): mark for night, mark in series.get(verdict, {}).items()}
            if marks:
                entries[verdict] = _dots(axes, marks, colour, marker, is_upright=True)
        step = math.ceil(len(nights) / 5)
        axes.set_xticks(range(0, len(nights), step), nights[::step])
        axes.set(ylabel="Change from the baseline (points)", xlim=(-0.6, len(nights) - 0.4))
        axes.grid(axis="y")
        add_legend(figure, entries)
        return to_svg(figure)


def _line(
    axes: Axes, places: Sequence[str], marks: Mapping[str, Mark], colour: str, marker: str, shift: float = 0
) -> Artist:
    values = [marks[place].value if place in marks else math.nan for place in places]
    for place, (_, low, high) in marks.items():
        if low is not None and high is not None:
            axes.vlines(places.index(place) + shift, low, high, colour, linewidth=0.9)
    axes.set_xticks(range(len(places)), map(one_line, places))
    axes.set_xlim(-0.4, len(places) - 0.6)
    axes.grid(axis="y")
    return axes.plot(
        [at + shift for at in range(len(places))], values, color=colour, marker=marker, clip_on=False
    )[0]


def _dots(
    axes: Axes, marks: Mapping[Any, Mark], colour: str, marker: str, is_upright: bool = False
) -> Artist:
    limits = [(at, low, high) for at, (_, low, high) in marks.items() if low is not None and high is not None]
    if limits:
        places, lows, highs = zip(*limits, strict=True)
        (axes.vlines if is_upright else axes.hlines)(places, lows, highs, colour, linewidth=1.1)
    points = [mark.value for mark in marks.values()], list(marks)
    x, y = points[::-1] if is_upright else points
    return axes.plot(x, y, color=colour, marker=marker, linestyle="none", clip_on=False)[0]


def _rows(figure: Figure, names: Sequence[str]) -> Axes:
    axes = figure.subplots()
    _label_rows(axes, names, SCORE)
    for boundary in range(1, len(names)):
        axes.axhline(boundary - 0.5, color=palette.RULE, linewidth=0.6, zorder=0)
    return axes


def _label_rows(axes: Axes, names: Sequence[str], x_label: str) -> None:
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set(xlabel=x_label, ylim=(len(names) - 0.5, -0.5))
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)
    axes.grid(axis="x")


def _height(names: Sequence[str], n_series: int) -> float:
    n_lines = max(label(name).count("\n") + 1 for name in names)
    each = 0.24 if len(names) <= 2 else 0.15 if len(names) <= 6 else 0.11
    return 0.9 + len(names) * (0.1 + max(0.15 * n_lines, each * n_series))


def _placed(names: Sequence[str], series: Series, name: str) -> dict[float, Mark]:
    """One series' marks by their height. Within a row, the series stand side by side."""
    offset = 0.75 * ((list(series).index(name) + 0.5) / len(series) - 0.5)
    return {names.index(row) + offset: found for row, found in series[name].items()}


def _styles(series: Series) -> dict[str, tuple[str, str]]:
    """A setting or a task keeps its colour and marker from chart to chart."""
    if all(name in palette.STYLES for name in series):
        return {name: palette.STYLES[name] for name in series}
    colours, markers = cycle(palette.SERIES), cycle(palette.MARKERS)
    return {name: (next(colours), next(markers)) for name in series}


def mark(row: Row, key: str) -> Mark:
    """With its interval, unless the row rests on too few instructions."""
    return Mark(row[key], *(shown_limits(row, key) or ()))
