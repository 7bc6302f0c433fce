import json
import subprocess
import sys
from pathlib import Path

import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.instructions import measures
from lostconv_assets.instructions.data_docs import data_docs_page
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import CHECKS, store_validation, validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.store.tables import INSTRUCTIONS, read_notes
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources
from tests.support.lookup import Lookup, validate_lookups


def row(name, **changes):
    return {"task_id": name, "task": "lookup", "answer": "42", "shards": ["find", f"row {name}"]} | changes


def list_answers(home, **answers):
    (home.downloads / "answers").mkdir(parents=True, exist_ok=True)
    (home.downloads / "answers/answers.json").write_text(json.dumps(answers))


@pytest.fixture
def check(home):
    def check(*records, only_tasks=None):
        Path("set.json").write_text(json.dumps(records))
        return validate_lookups("set.json", home, only_tasks)

    return check


def test_each_bad_row_fails_its_own_check_alone(check, home, capfd):
    list_answers(home, altered="41")
    cases = [
        (row("good"), None),
        (row("unreadable", shards=None), "record_is_readable"),
        (row("unknown", task="poetry"), "task_is_known"),
        (row("taskless", task=None), "task_is_known"),
        (row("short", shards=["find"]), "has_enough_shards"),
        (row("twin"), "instruction_id_is_unique"),
        (row("twin", answer="43"), "instruction_id_is_unique"),
        (row("good"), "instruction_is_not_repeated"),
        (row("good") | {"task_id": "renamed"}, "instruction_is_not_repeated"),
        (row("ids", shards=[{"shard_id": 1, "shard": text} for text in "ab"]), "shard_ids_are_unique"),
        (row("empty", shards=["find", " ", ""]), "no_shard_is_empty"),
        (row("repeat", shards=["find it", "Find  it"]), "no_shard_is_repeated"),
        (row("fields", answer=None), "task_fields_are_present"),
        (row("altered"), "matches_its_source_row"),
        (row("wrong", answer="many"), "reference_passes_the_scorer"),
        (row("no score", answer="nan"), "reference_passes_the_scorer"),
        (row("no file", needs="absent.db"), "reference_passes_the_scorer"),
    ]
    rows = check(*(record for record, _ in cases)).rows
    assert [list(each.problems) for each in rows] == [[name] if name else [] for _, name in cases]
    assert {name for each in rows for name in each.problems} == set(CHECKS)
    assert "absent.db is missing" in rows[-1].problems["reference_passes_the_scorer"]
    assert capfd.readouterr() == ("", "")


def test_each_reason_names_the_rows_or_shards_at_fault(check):
    numbered = [{"shard_id": n, "shard": text} for n, text in zip([4, 9, 9, 4, 4], "abcde", strict=True)]
    cases = [
        (row("twin"), ["its id is also that of a different instruction, row 3 of the set"]),
        (
            row("twin"),
            [
                "its id is also that of a different instruction, row 3 of the set",
                "it repeats row 1 of the set, twin",
            ],
        ),
        (
            row("twin", task="poetry"),
            [
                "there is no task named 'poetry'; the tasks are lookup",
                "its id is also that of a different instruction, row 1 of the set",
            ],
        ),
        (row("twin", shards=None), ["`shards` must be given, as a list"]),
        (row("none", shards=[]), ["it has 0 shards, and needs at least 2"]),
        (row("one", shards=["a"]), ["it has 1 shard, and needs at least 2"]),
        (row("ids", shards=numbered), ["duplicate shard id: 9, 4"]),
        (row("blank", shards=["a", *["\u00a0"] * 7]), ["empty shard: 2, 3, 4, 5, 6 and 2 more"]),
        (row("same", shards=["ß", "b", "SS", "B"]), ["shard 3 repeats shard 1, shard 4 repeats shard 2"]),
        (row("apart", shards=["a\0b", "a\0c", {"shard": "a\0b", "verbatim": True}]), []),
    ]
    rows = check(*(record for record, _ in cases)).rows
    assert [list(each.problems.values()) for each in rows] == [reasons for _, reasons in cases]


def test_the_expectations_are_given_the_shards_themselves(check):
    results = check(row("a", shards=["find it", "Find  it", ""]), row("b")).suite_results()
    assert results["no_shard_is_empty"].result["element_count"] == 5
    repeated = results["no_shard_is_repeated"].result["unexpected_list"]
    assert [(each["row"], each["words"]) for each in repeated] == [(1, "find it")] * 2


def test_an_expectation_that_cannot_run_lets_no_row_through(check, monkeypatch):
    def without_a_column(*arguments):
        found = measures.tables(*arguments)
        return found | {"shards": found["shards"].drop("shard_id")}

    monkeypatch.setattr("lostconv_assets.instructions.validation.tables", without_a_column)
    with pytest.raises(LostconvError, match="suite could not run"):
        check(row("a"))


def test_an_id_is_held_against_the_tasks_that_were_not_asked_for(check):
    [only] = check(row("a", task="poetry"), row("a"), only_tasks=["lookup"]).rows
    assert list(only.problems) == ["instruction_id_is_unique"]


def test_every_bad_row_of_a_large_set_is_found(check):
    rows = check(*(row(f"r{n}", shards=[f"only {n}"], answer=None) for n in range(500))).rows
    assert [list(each.problems) for each in rows] == [["has_enough_shards", "task_fields_are_present"]] * 500


def test_a_set_with_no_readable_row_is_checked(check):
    assert [list(each.problems) for each in check({}).rows] == [["record_is_readable"]]


def test_a_doubt_and_an_absent_source_leave_the_row_valid(check):
    validation = check(row("a", shards=["find", "it is 42"]), row("b"))
    assert [(each.is_valid, each.doubts) for each in validation.rows] == [
        (True, ["gives it away"]),
        (True, []),
    ]
    [warning] = validation.warnings
    assert "2 rows: Not checked against the source" in warning


def test_only_the_tasks_asked_for_are_checked(check, home):
    list_answers(home)
    validation = check(row("a", task="lookop"), row("b"), only_tasks=["lookup"])
    assert [each.position for each in validation.rows] == [2]
    assert "1 row: Left out" in validation.warnings[0]


def test_a_second_call_imports_neither_great_expectations_nor_pandas(check, home):
    first = check(row("a"), row("b", answer="many"), row("c", task="poetry"))
    data_docs_page(first, home)
    code = (
        f"import sys; sys.path.append({str(Path(__file__).parents[2])!r});"
        "from lostconv_assets.home import Home;"
        "from tests.support.lookup import validate_lookups;"
        "from lostconv_assets.instructions.validation import store_validation;"
        "from lostconv_assets.instructions.data_docs import data_docs_page;"
        "home = Home.from_environment();"
        "found = validate_lookups('set.json', home); store_validation(found, home);"
        "data_docs_page(found, home);"
        "print(found.rows, found.warnings, {'great_expectations', 'pandas'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == f"{first.rows} {first.warnings} set()"


def test_a_changed_source_is_checked_again(check, home):
    assert check(row("a")).rows[0].is_valid
    list_answers(home, a="1")
    assert not check(row("a")).rows[0].is_valid


def test_a_new_scorer_version_is_checked_again_and_a_fault_is_not_cached(check, monkeypatch):
    check(row("a"))
    Path("scorer_is_down").touch()
    assert check(row("a")).rows[0].is_valid
    monkeypatch.setattr(Lookup, "version", 2)
    assert check(row("a")).rows[0].problems == {"reference_passes_the_scorer": "the scorer is down"}
    Path("scorer_is_down").unlink()
    assert check(row("a")).rows[0].is_valid


def test_a_damaged_cache_is_made_again(check, home):
    first = check(row("a", answer="many"))
    [path] = home.cache.rglob("*.json")
    path.write_text("{")
    assert check(row("a", answer="many")) == first


def test_rows_are_stored_by_known_task_and_written_only_when_they_change(check, home):
    records = [row("a", big=2**70), row("b", task="../../out"), row("\ud83d")]
    validation = check(*records)
    store_validation(validation, home)
    unknown, known = INSTRUCTIONS.files(home)
    assert (unknown.stem, known.stem) == ("_unknown", "lookup")
    stored = INSTRUCTIONS.read(known)
    assert [(each["position"], each["is_valid"]) for each in stored] == [(1, True), (3, False)]
    restored = Instruction.model_validate_json(stored[0]["instruction_json"])
    assert restored.instruction_hash == validation.rows[0].instruction.instruction_hash

    revision = read_notes(known)["revision"]
    store_validation(check(*records), home)
    assert read_notes(known)["revision"] == revision
    list_answers(home, a="1")
    store_validation(check(*records), home)
    assert not INSTRUCTIONS.read(known)[0]["is_valid"]


def test_a_row_is_stored_once_after_its_task_becomes_known(check, home):
    known = check(row("a"))
    store_validation(validate_set(load_set("set.json", home), {}, Sources(home.downloads), home), home)
    store_validation(known, home)
    assert [each["is_valid"] for path in INSTRUCTIONS.files(home) for each in INSTRUCTIONS.read(path)] == [
        True
    ]


def test_the_starter_set_is_valid_with_no_benchmark(home):
    sources = Sources(home.downloads, may_download=False)
    validation = validate_set(load_set("starter", home), load_tasks(sources, Prompts()), sources, home)
    assert validation.set_name == "starter"
    assert [each.problems for each in validation.rows if each.problems] == validation.warnings == []


@pytest.mark.slow
def test_of_the_released_rows_only_those_that_need_wta_1_are_set_aside(shared_data, home):
    sources = Sources(shared_data / "sources", may_download=False)
    tasks = load_tasks(sources, Prompts())
    files = [str(shared_data / "sharded" / f"{task}.json") for task in ("math", "database", "actions")]
    validations = [validate_set(load_set(file, home), tasks, sources, home) for file in files]
    rows = [each for validation in validations for each in validation.rows]
    assert len(rows) == 315
    assert [each.instruction.fields.get("db_id") for each in rows if not each.is_valid] == ["wta_1"] * 5
