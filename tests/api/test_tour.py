"""examples/tour.py, cell by cell in a real notebook kernel, with its two models behind loopback servers."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.installed import EXAMPLES
from tests.support.provider import Provider
from tests.support.sums import configure


@pytest.mark.slow
def test_the_tour_runs_in_a_notebook():
    script = re.sub(r"(?m)^MODELS = .*", 'MODELS = ["small", "large"]', (EXAMPLES / "tour.py").read_text())
    cells = [nbformat.v4.new_code_cell(each) for each in re.split(r"(?m)^# %%.*", script)[2:]]
    with Provider(lambda _: "The answer is 7.") as provider:
        configure(small=provider, large=provider)
        client = NotebookClient(nbformat.v4.new_notebook(cells=cells))
        client.execute()

    _, run, plot, episode = (cell.outputs for cell in cells)
    printed = {
        name: "".join(each.text for each in run if each.get("name") == name) for name in ("stdout", "stderr")
    }
    assert re.search(r"small.*large.*Complete: True", printed["stdout"], re.DOTALL)
    assert re.search(r"(\d+) of \1 conversations", printed["stderr"])
    assert "image/png" in plot[-1].data
    assert Path("tour.png").stat().st_size > 0
    assert "".join(each.text for each in episode).endswith("Score: 0.0\n")
