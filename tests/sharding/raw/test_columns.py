import pytest

from lostconv_assets.errors import InputError
from tests.support.question_files import CASES, preview, records

STORY = "Ann keeps three hens in the yard."


def test_a_body_is_part_of_the_question():
    [record] = records(CASES / "shard_body_dropped.jsonl")
    assert record["question"] == (
        "A baker has 30 buns and packs them 5 to a bag.\n\nHow many bags does she fill?"
    )


def test_a_problem_is_a_question_and_its_solution_is_not_its_answer():
    [record] = records(CASES / "shard_problem_column.jsonl")
    assert (record["question"][:12], record["answer"]) == ("A rod of 9 m", r"\frac{9}{4}")


@pytest.mark.parametrize(
    ("row", "question"),
    [
        ({"prompt": "Q?", "expected output": "a"}, "Q?"),
        ({"input": "Q?", "target": "a"}, "Q?"),
        ({"instruction": "Spell the word.", "input": "word", "output": "a"}, "Spell the word.\n\nword"),
        ({"question": "Q?", "context": STORY, "answer": "a"}, f"{STORY}\n\nQ?"),
        ({"query": "Q?", "contexts": ["One.", "Two."], "ground_truth": "a"}, "One.\nTwo.\n\nQ?"),
        ({"question": f"{STORY} Q?", "body": STORY, "answer": "a"}, f"{STORY} Q?"),
        ({"question": "Q?", "input": f"{STORY} Q?", "answer": "a"}, f"{STORY} Q?"),
        (
            {"question": "Who is it?", "passage": "Who is it? Ann.", "answer": "a"},
            "Who is it? Ann.\n\nWho is it?",
        ),
        ({"question": "Q?", "problem": "Q?", "answer": "a", "label": "easy"}, "Q?"),
    ],
)
def test_the_usual_names_are_read(row, question):
    [record] = records([row])
    assert (record["question"], record["answer"]) == (question, "a")


def test_column_names_a_role_and_outranks_the_usual_name():
    text = f"Problem, set 1\nNr,Die Frage,Text,answer,Lösung,context\n7,Q?,{STORY},old,a,farms"
    columns = ["id=nr", "question=Die Frage", "context=Text", "answer=Lösung", "ignore=context"]
    assert records(text, *columns) == [
        {"task_id": "7", "task": "exact", "question": f"{STORY}\n\nQ?", "answer": "a"}
    ]


def test_other_columns_and_a_title_do_not_change_a_records_name():
    assert records("Problem,set 1\nquestion,pattern,label,prompt\nQ?,a+,easy,Be brief.") == records(
        "question,pattern\nQ?,a+"
    )
    assert records("question,answer\nB?,b")[0]["task_id"] == "exact-b3cd62b581f9"


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("question,answer\nQ?,a", ["colour=answer"], "The roles are question, answer"),
        ("question,answer\nQ?,a", ["answer"], "takes ROLE=NAME"),
        ("question,answer\nQ?,a", ["context=story"], "no column `story`. Its columns are question, answer"),
        ("question,x,y\nQ?,a,b", ["answer=x", "answer=y"], "two columns for `answer`"),
        ([{"frage": "Q?", "answer": "a"}], [], "Its columns are frage, answer. Add --column question="),
        ("question,antwort\nQ?,a", [], "--column answer=NAME"),
        ("question,antwort,task\nQ?,7,math", [], "the math task needs `answer`. Name its column"),
        ("question,answer,label\nQ?,,easy", [], "line 2: it needs"),
        ("question,erste,zweite,answer\nQ?,x,y,B", [], "among erste, zweite, with --column choices="),
    ],
)
def test_a_column_that_cannot_be_found_is_named(content, columns, cause):
    with pytest.raises(InputError, match=cause):
        records(content, *columns)


def test_the_preview_names_every_column_and_shows_the_first_row():
    shown = preview(f",ID,Question,Setting,Answer,Solution\n0,q1,How many hens?,{STORY},3,{STORY}")
    assert shown.summary.splitlines() == [
        "Read mine.csv: 1 exact.",
        "Columns used: ID (as id); Answer (as answer); Question (as question)",
        "Columns ignored: Setting, Solution, cells under no heading",
        "The first row (mine.csv, line 2), as understood:",
        "  task_id: q1",
        "  task: exact",
        "  question: How many hens?",
        "  answer: 3",
    ]
    dropped, numbers = shown.warnings
    assert "--column context=Setting" in dropped
    assert "--task math" in numbers


@pytest.mark.parametrize(
    ("question", "reference", "others"),
    [
        ("Capital of Peru?", {"answer": "Lima"}, {"answer_1": "Lima", "answer_2": "Ciudad de los Reyes"}),
        ("Capital of Peru?", {"reference": "Lima"}, {"answer_a": "Cusco", "answer_b": "It is Lima."}),
        ("Capital of Peru?", {"rubric": "Names Lima."}, {"answer_a": "Cusco", "answer_b": "Lima"}),
        ("What is 3 plus 4?", {"answer": "7"}, {"a": 3, "b": 4}),
        ("What is three plus four?", {"answer": "7", "task": "math"}, {"a": 3, "b": 4}),
        ("What is 4 minus 3?", {"answer": 1}, {"a": 4.0, "b": 3.0}),
        ("Which is the larger of 3 and 4?", {"answer": "4"}, {"a": 3, "b": 4}),
    ],
)
def test_operands_and_other_wordings_of_the_answer_are_not_options(question, reference, others):
    row = {"question": question} | reference
    assert records([row | others]) == records([row])


@pytest.mark.parametrize(
    "text",
    [
        "question,A,B,answer\nQ?,wool,zinc,zinc",
        "question,answer_a,answer_b,answer\nQ?,wool,zinc,B",
        "question,answer_1,answer_2,answer\nQ?,wool,zinc,2",
        "question,Answer 1,Answer 2,Correct answer\nQ?,wool,zinc,zinc",
        "question,A,B,answer\nIs wool or zinc a metal?,wool,zinc,B",
    ],
)
def test_columns_that_the_answer_chooses_among_are_options(text):
    [record] = records(text)
    assert (record["question"][-15:], record["answer"]) == ("A) wool\nB) zinc", "B")


@pytest.mark.parametrize(
    "name", ["Possible answers", "Wrong 1", "code", "source_code", "table", "hypothesis", "text", "Tabelle"]
)
def test_any_ignored_column_is_warned_of_however_short(name):
    [warning] = preview([{"question": "Q?", name: "wool", "answer": "zinc"}]).warnings
    assert f"will not see `{name}`" in warning


def test_a_column_that_adds_nothing_to_the_question_is_not_warned_of():
    row = {"question": "Is 3 odd?", "answer": "yes", "n": 3, "gold": "yes", "source": "quiz 3", "Row ID": 1}
    assert list(preview([row | {"worked_solution": STORY}]).warnings) == []


def test_nothing_is_advised_once_it_is_done():
    text = f"question,setting,answer\nHow many hens?,{STORY},3"
    assert list(preview(text, "ignore=setting", task="math").warnings) == []
    assert records(text, task="math")[0]["task"] == "math"


def test_a_cells_lines_become_criteria_when_asked():
    text = 'question,rubric\nQ?,"- Is polite.\n\n2. Costs -5."'
    assert records(text)[0]["rubric"] == "- Is polite.\n\n2. Costs -5."
    assert ["--criteria-per-line" in each for each in preview(text).warnings] == [True]
    assert records(text, criteria_per_line=True)[0]["rubric"] == ["Is polite.", "Costs -5."]
