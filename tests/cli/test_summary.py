"""What `run` prints around its table."""

import json
import re
from pathlib import Path

import pytest

from lostconv_assets.report.loss import Loss
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.warehouse import open_warehouse, publish
from tests.support.provider import Provider
from tests.support.stored_results import store_results
from tests.support.sums import adds_up, configure, forgets, instruction, rows, run_arguments, write_sums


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


def printed_for(lostconv, n_instructions, respond=forgets):
    write_sums(n_instructions)
    with Provider(respond) as tested:
        configure(tested=tested)
        return lostconv(*run_arguments()).out


def test_the_paired_difference_leads_with_its_interval(lostconv):
    _, claim, certainty, *rest = filter(None, printed_for(lostconv, 10).splitlines())
    ((low, high),) = rows("select sharded_change_low, sharded_change_high from leaderboard")
    assert claim == (
        "It scores 100.0 points lower when a request arrives over several turns: 0.0, against 100.0 in one "
        "message."
    )
    assert certainty == (
        f"The loss is clear: on 10 instructions, its 95% interval is {-high:.1f} to {-low:.1f} points."
    )
    assert re.search(r"FULL +10 x 1 +100.0 +\d+-100 ", "\n".join(rest))
    assert not any("wording" in line for line in rest)


def test_too_few_instructions_get_no_interval(lostconv):
    printed = printed_for(lostconv, 9)
    assert "That may be chance. An interval needs at least 10 instructions, and this rests on 9." in printed
    assert "so a row with fewer shows none" in printed
    assert not re.search(r"\d(-| to )\d", printed)


def test_a_model_that_keeps_up_is_not_said_to_lose(lostconv):
    printed = printed_for(lostconv, 10, adds_up)
    assert "It scores 100.0, whether a request comes in one message or over several turns." in printed
    assert "A difference is not ruled out: on 10 instructions" in printed


def test_a_loss_that_concat_shares_is_not_laid_to_the_turns_alone(lostconv):
    def respond(request):
        is_whole = "red apples and" in request.messages[-1]["content"]
        return adds_up(request) if is_whole else "The answer is 1."

    assert "in one message it scores 0.0, so their wording costs" in printed_for(lostconv, 10, respond)


def test_retention_is_explained_where_a_task_near_0_sways_it(home):
    for task, full, sharded in [("math", 90, 20), ("data2text", 4, 6)]:
        for setting, score in [("full", full), ("sharded", sharded)]:
            store_results(home, {index: [score] for index in range(10)}, task=task, setting=setting)
    publish(home)
    with open_warehouse(home) as warehouse:
        (loss,) = map(Loss, fetch_rows(warehouse, "select * from leaderboard"))
    assert loss.claim.startswith("scores 34.0 points lower")
    assert loss.retention().startswith("The paper's measure, retention, is 86%. It is not the ratio of these")
