import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.sharding.raw.choices import LEAD_IN
from tests.support.question_files import CASES, records

TEXTS = ["wool", "zinc", "clay"]
ASKED = f"Q?\n\n{LEAD_IN}\nA) wool\nB) zinc\nC) clay"
LABELLED = [{"label": label, "text": text} for label, text in zip("ABC", TEXTS, strict=True)]


def row(answer, choices=TEXTS):
    return {"question": "Q?", "choices": choices, "answer": answer}


def letters(content, **options):
    return "".join(record["answer"] for record in records(content, **options))


@pytest.mark.parametrize(
    ("name", "right"), [("shard_choices_dropped.jsonl", "dolphin"), ("shard_options_dropped.csv", "zinc")]
)
def test_the_options_are_in_the_question_and_the_answer_is_a_letter(name, right):
    [record] = records(CASES / name)
    assert (record["task"], record["answer"]) == ("exact", "B")
    assert f"\nB) {right}\nC) " in record["question"]


@pytest.mark.parametrize(
    "content",
    [
        *([row(answer)] for answer in (1, 1.0, "b", "(B)", "B. zinc", "Option B", "Zinc", ["B"])),
        [row("B", ["A)wool", "B)zinc", "C)clay"])],
        [row("B", dict(zip("ABC", TEXTS, strict=True)))],
        [row("2", {"text": TEXTS, "label": ["1", "2", "3"]})],
        [{"question": {"stem": "Q?", "choices": LABELLED}, "answerKey": "B"}],
        "question,C,A,B,D,answer\nQ?,clay,wool,zinc,,B",
        "Question;Option A;Option B;Option C;Correct Answer\nQ?;wool;zinc;clay;zinc",
        "question,choice1,choice2,choice3,label\nQ?,wool,zinc,clay,2",
        "question,ending0,ending1,ending2,label\nQ?,wool,zinc,clay,1",
        "question,options,answer\nQ?,\"['wool', 'zinc', 'clay']\",B",
        "question,options,answer\nQ?,\"['wool' 'zinc'\n 'clay']\",B",
        'question,options,answer\nQ?,"[""wool"", ""zinc"", ""clay""]",B',
        'question,options,answer\nQ?,"a. wool\nb. zinc\nc. clay",B',
        'question,options,answer\nQ?,"(A) wool, (B) zinc, (C) clay",B',
        "question,options,answer\nQ?,wool | zinc | clay,B",
    ],
)
def test_every_way_to_write_multiple_choice_gives_one_record(content):
    [record] = records(content)
    assert (record["question"], record["answer"]) == (ASKED, "B")


def test_named_columns_are_options_in_the_order_given():
    [record] = records("question,x,y,z,answer\nQ?,clay,wool,zinc,B", "choices=y", "choices=z", "choices=x")
    assert record["question"] == ASKED


def test_the_right_answer_takes_no_fixed_place_among_distractors():
    lines = [f"Q{number}?,zinc,wool,clay" for number in range(20)]
    found = records("\n".join(["Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2", *lines]))
    assert all(f"\n{record['answer']}) zinc" in record["question"] for record in found)
    assert {record["answer"] for record in found} == set("ABC")


def test_the_other_rows_show_how_an_answer_is_meant():
    assert letters([row(1), row(3)]) == "AC"
    assert letters([row("1"), row("0")]) == "BA"
    assert letters([row(2, ["2", "4", "6"]), row(0)]) == "CA"
    assert letters([row(2, ["2", "4", "6"]), row("clay")]) == "AC"
    assert letters([row("A", ["B", "A", "O"]), row("C")]) == "AC"
    assert letters([row("A"), row("clay"), row("B")]) == "ACB"


def test_answers_as_settles_what_the_file_does_not():
    text = "question,A,B,C,answer\nQ?,wool,zinc,clay,2"
    assert (letters(text, answers_as="from-0"), letters(text, answers_as="from-1")) == ("C", "B")


def test_options_that_the_question_lists_are_not_listed_again():
    asked = "Which is a metal? (a) wool (b) zinc (c) clay"
    assert records([row("B") | {"question": asked}]) == records([{"question": asked, "answer": "B"}])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("question,A,B,C,answer\nQ?,x,y,z,2", r"C \(--answers-as from-0\) or B \(--answers-as from-1\)"),
        ([row(2, [2, 4, 6])], r"A \(--answers-as text\) or C"),
        ([row("A", ["B", "A", "O"])], r"A \(--answers-as label\) or B"),
        ([row(0), row(0, ["x", "y"]), row(3)], "record 3: the answer 3 names no single option"),
        ([row("D")], "names no single option"),
        ([row("B) clay")], "names no single option"),
        ([row(["A", "B"])], "cannot be or name an option"),
        ([row("A", ["wool"])], "needs 2 to 26 options"),
        ([row("A"), row("B", [])], "record 2: it has no options"),
        ([row(1) | {"task": "math"}], "its task is `exact`"),
        ("question,A,B,C,answer\nQ?,x,,z,C", "option B is empty"),
        ("question,A,B,answer\nQ?,02-Jan,1,A", "the option 02-Jan may be a date"),
    ],
)
def test_an_answer_that_names_no_one_option_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        records(content)
