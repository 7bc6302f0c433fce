import json
from pathlib import Path

import pytest

from lostconv_assets.instructions.sets import STARTER_FOLDER, load_set
from lostconv_assets.instructions.validation import validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources
from tests.support.question_files import saved

CASES = Path(__file__).parent / "cases"

HENS = "Ann keeps 3 hens in the yard and 4 more in the barn. How many hens does she keep?"


def validated(content, home, folder):
    sources = Sources(folder, may_download=False)
    return validate_set(load_set(str(saved(content)), home), load_tasks(sources, Prompts()), sources, home)


@pytest.fixture
def sources():
    Path("sources/gsm8k").mkdir(parents=True)
    Path("sources/gsm8k/test.jsonl").write_text(json.dumps({"question": HENS, "answer": "#### 7"}))
    return Path("sources")


@pytest.mark.parametrize(
    ("name", "warning"),
    [("validate_train_split_id.json", "no cross-check"), ("validate_no_task_key.json", "those of `math`")],
)
def test_the_set_runs_and_one_line_says_how_it_was_read(name, warning, home, sources):
    validation = validated(CASES / name, home, sources)
    assert [(row.is_valid, row.instruction.task) for row in validation.rows] == [(True, "math")]
    assert [warning in each for each in validation.warnings] == [True]


@pytest.mark.parametrize("change", [{"answer": "#### 8"}, {"question": HENS.replace("4", "5")}])
def test_an_altered_copy_of_a_benchmark_row_is_still_set_aside(change, home, sources):
    record = {"task_id": "sharded-GSM8K/0", "question": HENS, "answer": "#### 7", "shards": ["a", "b"]}
    [row] = validated([record | change], home, sources).rows
    assert "a `task_id` of your own" in row.problems["matches_its_source_row"]


@pytest.mark.slow
@pytest.mark.parametrize("task", ["math", "database", "actions", "code"])
def test_released_rows_run_under_each_others_ids(task, home, shared_data):
    released = json.loads((shared_data / "sharded" / f"{task}.json").read_text())
    first, last = released[0], [each for each in released if "livecodebench" not in each["task_id"]][-1]
    swapped = [first | {"task_id": last["task_id"]}, last | {"task_id": first["task_id"]}]
    assert [row.problems for row in validated(swapped, home, shared_data / "sources").rows] == [{}, {}]


def test_every_starter_record_is_the_same_without_its_task(home):
    starter = [each for path in sorted(STARTER_FOLDER.iterdir()) for each in json.loads(path.read_text())]
    loaded = load_set(str(saved([each | {"task": None} for each in starter])), home)
    assert loaded.content_id == load_set("starter", home).content_id


@pytest.mark.parametrize(
    ("answers", "task"), [([3, r"\frac{1}{2}", "p - q"], "math"), (["Oslo", "Bern", "1066"], "exact")]
)
def test_the_questions_of_one_file_get_one_task(answers, task, home):
    rows = [{"task_id": answer, "question": "Q?", "answer": answer, "shards": []} for answer in answers]
    assert {each.task for each in load_set(str(saved(rows)), home).instructions} == {task}
