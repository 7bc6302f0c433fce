"""The table of models, tasks and settings, shaded by the drop from FULL."""

from dataclasses import replace
from functools import partial

from lostconv_assets.report.blocks import Block, Cell, Column, Note, Table
from lostconv_assets.report.columns import MODEL, SIZE, TASK, UNSCORED, figure, retention, size
from lostconv_assets.report.loss import retention_fits_the_means, shown_change
from lostconv_assets.report.palette import shade_of
from lostconv_assets.report.source import HEADLINE_SETTINGS
from lostconv_assets.report.wording import MISSING, interval, joined
from lostconv_assets.store.tables import Row

MEAN = "mean of tasks"
COUNTS = ("n_instructions", "runs_min", "runs_max", "n_failed", "n_unfinished")
FIGURES = [
    f"{name}{limit}" for name in ("performance", "change", "retention") for limit in ("", "_low", "_high")
]
LEAD = (
    "Mean score, 0 to 100, over the n instructions that have a score in every setting shown. Then SHARDED "
    "minus FULL in points, and the share of FULL that is kept, with 95% intervals. Over tasks, that share is "
    "the mean of their shares, without translation and any task whose FULL is 0. Its interval is the less "
    "exact, and is left out where the two disagree on whether the loss is clear."
)
WHY_UNLIKE = (
    "The paper's measure, retention, averages each task's own share, so a task with a low FULL score can "
    "sway it."
)


def _change(row: Row) -> Cell:
    shown = row if row.get("sharded_change") is None else row | {"sharded_change": shown_change(row)}
    return figure("", "sharded_change", "+.1f").show(shown)


CHANGE = Column("SHARDED \N{MINUS SIGN} FULL", _change)


def scores(name: str, board: list[Row], cells: list[Row], basis: str) -> list[Block]:
    """`board` holds rows of `leaderboard`, and `cells` theirs in `leaderboard_tasks`."""
    scored = [cell for cell in cells if cell["performance"] is not None] or cells
    tasks = sorted({cell["task"] for cell in scored})
    settings = [each for each in HEADLINE_SETTINGS if any(cell["setting"] == each for cell in scored)]
    means = [
        {key: row[key] for key in ("name", "evaluation_id", "instruction_set", "model", *COUNTS)}
        | {"task": MEAN, "setting": setting}
        | {key: row.get(f"{setting}_{key}") for key in FIGURES}
        for row in board
        for setting in settings
    ]
    by_place = {(cell["name"], cell["setting"], cell["task"]): cell for cell in [*cells, *means]}

    def show(setting: str, task: str | None, row: Row) -> Cell:
        cell = by_place.get((row["name"], setting, task or row["task"]))
        return _score(cell) if cell else Cell(MISSING)

    title, rows = "Performance by task and setting", board
    is_by_task = len(board) == 1 and len(tasks) > 1
    if is_by_task:
        title = f"{board[0]['name']}, by task and setting"
        rows = [*(_task_row(task, cells) for task in tasks), board[0] | {"task": MEAN}]
        columns = [
            TASK,
            *(Column(each.upper(), partial(show, each, None), group="Score") for each in settings),
        ]
    else:
        places = [(setting, task) for setting in settings for task in tasks]
        columns = [
            MODEL,
            *(Column(task, partial(show, each, task), group=each.upper()) for each, task in places),
        ]
    compared = settings[1:] if settings[0] == "full" else []
    kept = [_retention(setting, is_by_task) for setting in compared]
    unlike = _unlike_the_means(board, compared)
    marked = (
        f" A share marked * is not the ratio of the mean scores. {WHY_UNLIKE}"
        if unlike and not is_by_task
        else ""
    )
    table = Table(
        name,
        title,
        f"{LEAD}{marked} {basis}",
        [*columns, *([CHANGE] if "sharded" in compared else []), *kept, SIZE, UNSCORED],
        rows,
        data=[*cells, *means],
        has_legend=any(cell["retention"] is not None for cell in cells),
    )
    if not (unlike and is_by_task):
        return [table]
    lead = "The share of FULL kept is left out where it would seem to contradict the mean scores."
    return [table, Note(f"{lead} {WHY_UNLIKE} It is {joined(unlike)}.")]


def _retention(setting: str, is_by_task: bool) -> Column:
    """One that does not fit the means is left out where they stand beside it, and is marked elsewhere."""
    column = retention(setting, is_shaded=not is_by_task)

    def show(row: Row) -> Cell:
        cell = column.show(row)
        if not retention_fits_the_means(row, setting):
            if is_by_task:
                return Cell(MISSING, "left out")
            cell = replace(cell, text=f"{cell.text}*")
        # A ratio's interval is the less exact, and must not dispute that of the change.
        is_disputed = cell.aside and _side(row, f"{setting}_retention", 100) != _side(
            row, f"{setting}_change", 0
        )
        return replace(cell, aside="") if is_disputed else cell

    return replace(column, show=show)


def _side(row: Row, key: str, level: float) -> int:
    """1 if the interval is above the level, -1 if it is below, and 0 if it includes it."""
    return int(row[f"{key}_low"] > level) - int(row[f"{key}_high"] < level)


def _unlike_the_means(board: list[Row], settings: list[str]) -> list[str]:
    return [
        f"{row[f'{setting}_retention']:.0f}% in {setting.upper()}"
        for row in board
        for setting in settings
        if not retention_fits_the_means(row, setting)
    ]


def _task_row(task: str, cells: list[Row]) -> Row:
    """In the shape of a leaderboard row."""
    own = [cell for cell in cells if cell["task"] == task]
    sized = [cell for cell in own if cell["n_instructions"]] or own
    return {f"{cell['setting']}_{key}": cell[key] for cell in own for key in FIGURES} | {
        "name": own[0]["name"],
        "task": task,
        "n_instructions": sized[0]["n_instructions"],
        "runs_min": min(cell["runs_min"] for cell in sized),
        "runs_max": max(cell["runs_max"] for cell in sized),
        "n_failed": sum(cell["n_failed"] for cell in own),
        "n_unfinished": sum(cell["n_unfinished"] for cell in own),
    }


def _score(cell: Row) -> Cell:
    if cell["performance"] is None:
        return Cell(MISSING, link=cell.get("link"), hint="Some of the instructions have no score here.")
    limits = interval(cell, "performance")
    hints = [*([f"95% interval {limits}"] if limits else []), f"{size(cell)} runs"]
    if cell["retention"] is not None and cell["task"] != MEAN:
        hints.insert(0, f"{cell['retention']:.0f}% of FULL")
    hints.append(f"{cell['n_failed']:,} failed, {cell['n_unfinished']:,} unfinished")
    shade = None if cell["task"] == MEAN else shade_of(cell["retention"])
    return Cell(f"{cell['performance']:.1f}", link=cell.get("link"), hint="; ".join(hints), shade=shade)
