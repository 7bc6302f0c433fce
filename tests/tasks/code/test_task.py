import base64
import json
import os
import pickle
import zlib

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.instructions.sets import load_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.code import cases, source
from lostconv_assets.tasks.code.cases import Case, read_cases
from lostconv_assets.tasks.code.source import HUMANEVAL, LIVECODEBENCH
from lostconv_assets.tasks.code.task import CodeTask
from lostconv_assets.tasks.sources import SourceAbsent, Sources
from tests.support.file_server import serving

CASES = [{"input": "1\n[2]", "output": "3"}]
MATRIX_SUM = "def total(rows):\n    return sum(map(max, zip(*map(sorted, rows))))"


@pytest.fixture
def task(tmp_path):
    return CodeTask(Sources(tmp_path, may_download=False), Prompts())


@pytest.fixture
def sourced(shared_data):
    return CodeTask(Sources(shared_data / "sources", may_download=False), Prompts())


@pytest.fixture
def released(shared_data, home):
    instructions = load_set(str(shared_data / "sharded" / "code.json"), home).instructions
    return {each.instruction_id.removeprefix("sharded-"): each for each in instructions}


def problem(task_id="mine/1", **fields):
    return Instruction(instruction_id=task_id, task="code", shards=(), fields=fields)


def packed(pickled):
    return base64.b64encode(zlib.compress(pickled)).decode()


def test_released_records_match_their_sources_and_their_references_pass(sourced, released):
    for name, instruction in released.items():
        assert sourced.field_problems(instruction) == sourced.doubts(instruction) == []
        assert sourced.source_mismatch(instruction) is None
        reference = sourced.reference_answer(instruction)
        assert (reference is None) == name.startswith("livecodebench")
        assert sourced.score(instruction, reference or MATRIX_SUM).score == 100
    assert (HUMANEVAL.count_rows(sourced.sources), LIVECODEBENCH.count_rows(sourced.sources)) == (164, 1)


def test_private_cases_count(task, released):
    verdict = task.score(released["livecodebench/2728"], "def f(rows): return 15 if len(rows) > 1 else 1")
    assert (verdict.score, verdict.basis) == (0, "public and private cases")


def test_full_messages_show_the_signature(task, released):
    assert "```python\ndef f(n):" in task.full_message(released["HumanEval/106"])
    message = task.full_message(released["livecodebench/2728"])
    assert message.startswith("You are given") and "def matrixSum(self" in message
    assert task.full_message(problem(prompt="Add {{two}} numbers.")) == "Add {{two}} numbers."


@pytest.mark.parametrize(
    ("name", "key"), [("HumanEval/106", "test"), ("livecodebench/2728", "private_test_cases")]
)
def test_a_changed_record_differs_from_its_source(sourced, released, name, key):
    assert sourced.source_mismatch(problem(f"sharded-{name}", **released[name].fields | {key: "x"})).endswith(
        key
    )


def test_an_unknown_row_is_a_mismatch_only_where_the_whole_benchmark_is_present(sourced, task, tmp_path):
    assert "no row" in sourced.source_mismatch(problem("sharded-HumanEval/999", prompt="x"))
    unknown = problem("sharded-livecodebench/1", prompt="x")
    with pytest.raises(SourceAbsent, match="only a part"):
        sourced.source_mismatch(unknown)
    (tmp_path / "livecodebench").mkdir()
    for name in source.LIVECODEBENCH_FILES:
        (tmp_path / "livecodebench" / name).write_text('{"question_id": "2"}\n\n')
    assert "no row" in task.source_mismatch(unknown)


def test_absent_or_damaged_sources_are_named(task, tmp_path):
    humaneval, live = (
        problem("sharded-HumanEval/1", prompt="x"),
        problem("sharded-livecodebench/1", prompt="x"),
    )
    assert task.reference_answer(humaneval) is None
    assert [task.sources_needed(each) for each in (humaneval, live, problem())] == [
        [HUMANEVAL],
        [LIVECODEBENCH],
        [],
    ]
    with pytest.raises(SourceAbsent, match="code_generation_lite"):
        task.source_mismatch(live)
    (tmp_path / "livecodebench").mkdir()
    (tmp_path / "livecodebench" / "test.jsonl").write_text('{}\n{"question_id": ')
    with pytest.raises(SourceAbsent, match="Line 2"):
        task.source_mismatch(live)


def test_livecodebench_is_downloaded_only_when_asked(tmp_path, monkeypatch):
    sources = Sources(tmp_path)
    with serving(b'{"question_id": "1"}\n') as server:
        monkeypatch.setattr(source, "LIVECODEBENCH_URL", server.url.removesuffix("/file"))
        monkeypatch.setattr(source, "LIVECODEBENCH_FILES", ("file",))
        monkeypatch.delenv(source.FETCH_VARIABLE, raising=False)
        sources.fetch(LIVECODEBENCH)
        assert server.ranges == []
        monkeypatch.setenv(source.FETCH_VARIABLE, "1")
        sources.fetch(LIVECODEBENCH)
    assert (tmp_path / "livecodebench" / "file").read_bytes() == server.body


def test_starter_references_pass(task, home):
    starters = [each for each in load_set("starter", home).instructions if each.task == "code"]
    assert len(starters) == 2
    for each in starters:
        assert task.field_problems(each) == task.doubts(each) == []
        assert task.score(each, task.reference_answer(each)).score == 100


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"prompt": None, "public_test_cases": CASES}, "give prompt"),
        ({}, "give test"),
        ({"public_test_cases": "[]"}, "give test"),
        ({"public_test_cases": "[{"}, "public_test_cases: it is not JSON"),
        ({"public_test_cases": [{"input": "1"}]}, "case 1 needs"),
        ({"public_test_cases": [{"input": "1\nabc", "output": "1"}]}, "argument 2 of case 1"),
        ({"public_test_cases": [CASES[0] | {"testtype": "stdin"}]}, "does not call a function"),
        ({"private_test_cases": "nonsense"}, "private_test_cases: is neither"),
        ({"test": "def check(:"}, "test: is not Python"),
        ({"test": "assert f(1) == 1"}, "must define check"),
        ({"test": "def check(candidate):\n    assert True"}, "any answer would pass"),
        ({"public_test_cases": CASES, "metadata": "{"}, "metadata"),
    ],
)
def test_a_bad_record_is_told_its_cause(task, fields, cause):
    (found,) = task.field_problems(problem(**{"prompt": "Do it."} | fields))
    assert cause in found


def test_doubts(task):
    constant, misfit = task.doubts(problem(prompt="def f(a):", public_test_cases=CASES))
    assert "same result" in constant
    assert "pass 2 arguments" in misfit


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_packed_cases_are_read(protocol):
    assert read_cases(packed(pickle.dumps(json.dumps(CASES), protocol))) == [Case(["1", "[2]"], "3")]


def test_a_pickle_that_calls_a_function_is_refused_unrun(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ValueError, match="one string"):
        read_cases(packed(pickle.dumps(MakesAFolder())))
    assert not (tmp_path / "made").exists()


def test_unpacking_has_a_limit(monkeypatch):
    monkeypatch.setattr(cases, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(ValueError, match="more than 1 MiB"):
        read_cases(packed(pickle.dumps(" " * 2**21)))


@seed(5)
@settings(max_examples=200, deadline=None, database=None)
@given(st.integers(0, 70), st.binary(max_size=9))
def test_a_damaged_pickle_gives_cases_or_a_cause(at, damage):
    whole = pickle.dumps(json.dumps(CASES))
    try:
        assert len(read_cases(packed(whole[:at] + damage + whole[at + len(damage) :]))) <= 1
    except ValueError as error:
        assert str(error)
