"""The table that `run` prints."""

from io import StringIO

import pytest
from rich.console import Console

from lostconv_assets.cli.figures import METRIC_HEADINGS, metric_cells, new_table, with_interval

ROW = {"n_instructions": 103, "runs_min": 10, "runs_max": 10, "n_failed": 0, "n_unfinished": 12}
ROW |= {"performance": 100, "performance_low": 96, "performance_high": 100}
ROW |= {"aptitude": 100, "unreliability": 0, "pass_k": 100, "k": 10}


def printed(task, row, width):
    table = new_table(("Task", "Setting"), METRIC_HEADINGS)
    table.add_row(task, "SHARDED", *metric_cells(row))
    console = Console(file=StringIO(), width=width)
    console.print(table)
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines() if line.strip(" ─")]


@pytest.mark.parametrize("width", [80, 120])
def test_no_cell_is_wrapped_or_cut(width):
    assert printed("translation", ROW, width) == [
        "Task Setting N x runs Perf. 95% Apt. Unrel. Pass^k k Failed Unfin.",
        "translation SHARDED 103 x 10 100.0 96-100 100.0 0.0 100.0 10 0 12",
    ]


def test_partial_credit_has_dashes_for_pass_k():
    assert printed("summary", ROW | {"pass_k": None, "k": None}, 80)[1].endswith(" 0.0 - - 0 12")


@pytest.mark.parametrize(("n_instructions", "expected"), [(10, "+12.0 (-3 to 27)"), (9, "+12.0")])
def test_a_change_has_an_interval_from_ten_instructions_on(n_instructions, expected):
    row = {"n_instructions": n_instructions, "gain": 12, "gain_low": -3, "gain_high": 27}
    assert with_interval(row, "gain") == expected
