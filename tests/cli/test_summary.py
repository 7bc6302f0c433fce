"""What `run` prints below its table."""

import json
from pathlib import Path

import pytest

from tests.support.provider import Provider
from tests.support.sums import configure, forgets, instruction, run_arguments


@pytest.mark.slow
@pytest.mark.warehouse_file
def test_the_summary_covers_only_the_rows_above_it(lostconv):
    capital = {"task_id": "c", "task": "exact", "question": "Capital of France?", "answer": "Paris"}
    capital["shards"] = ["Name a capital.", "It is of a country.", "The country is France."]
    Path("sums.json").write_text(json.dumps([instruction(0), capital]))
    with Provider(lambda r: forgets(r) if "apples" in str(r.messages) else "Answer: Rome") as tested:
        configure(tested=tested)
        remedy = ("--remedy", "user-turns-only")
        whole = lostconv(*run_arguments(*remedy)).out
        part = lostconv(*run_arguments(*remedy, "--task", "math", "--setting", "sharded")).out
    assert "Mean of exact, math: FULL 50.0, CONCAT 50.0, SHARDED 0.0." in whole
    assert ", leaving out exact." in whole
    assert "Mean of math: FULL 100.0, SHARDED 0.0." in part
    (line,) = (each.split() for each in part.splitlines() if each.strip().startswith("user-turns-only"))
    assert line[1:7] == ["1", "x", "1", "100.0", "0.0", "100.0"]
