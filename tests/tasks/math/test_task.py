import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction, Shard
from lostconv_assets.tasks.math.extract import candidates, read
from lostconv_assets.tasks.math.source import GSM8K
from lostconv_assets.tasks.math.task import MathTask
from lostconv_assets.tasks.sources import SourceAbsent, Sources


@pytest.fixture
def task(tmp_path):
    return MathTask(Sources(tmp_path, may_download=False), Prompts())


def problem(answer, question="How many?", shards=("How many?",), task_id="mine/1"):
    return Instruction(
        instruction_id=task_id,
        task="math",
        shards=tuple(Shard(shard_id=number, text=text) for number, text in enumerate(shards, 1)),
        fields={"question": question, "answer": answer},
    )


@pytest.mark.parametrize(
    ("reply", "reference", "score"),
    [
        ("$40.00", 40, 100),
        ("$100.00", "100", 100),
        ("$100.00", 1, 0),
        ("1,200", "6 * 200\n#### 1200", 100),
        ("17", 7, 0),
        ("3", -3, 0),
        ("-3", 3, 0),
        ("The change is -$3.", -3, 100),
        ("It comes to (12)!", 12, 100),
        ("Out of 200, that is 15%", 15, 100),
        ("The answer is **18** apples, after 3 days.", 18, 100),
        ("The answer is **18** apples, after 3 days.", 3, 0),
        ("She has 18 apples after 3 days.", 18, 100),
        ("The answer is 18, not 20.", 18, 100),
        ("After 3 days she has 18 apples.", 18, 100),
        (r"So it is $\boxed{1{,}250}$ for 5 people.", 1250, 100),
        (r"\boxed{\frac{1}{2}}", 0.5, 100),
        ("Therefore she has twenty-one pens.", 21, 100),
        ("6 * 7 = 42\nSo the 6 boxes hold 42 pens. Do you want the cost of 2 more?", 42, 100),
        ("So 4 are red.\nThe rest: 10 - 4 = 6", 6, 100),
        (
            "Here is the answer:\n1. She has 8 gems.\n2. 8 * 4 = 32\nSo the bead count for 8 gems is 32.",
            32,
            100,
        ),
        ("From 10 p.m. to 6:30 a.m. she gets 510 minutes.", 510, 100),
        ("By dividing 100 by 20, she fills 5 bags.", 5, 100),
        ("So 54 / 8 = 6.75.\nSince we can't buy part of a pack, he needs 7 packs.", 7, 100),
        ("A pair costs $9.\nIf you have other prices, please provide them. Does that help?", 9, 100),
        ("How I got that answer:\n* Cost: $200\n* A pair: $200 / 50 = $4", 4, 100),
        ("So we add 4 and 5.\n\n9", 9, 100),
        ("The answer is 5. Wait, I misread. The answer is 7.", 7, 100),
        ("The answer is 12.\nCheck: 12 / 3 = 4", 12, 100),
        ("It takes 90 minutes, or 1.5 hours.", 90, 100),
        ("I cannot tell the tax, so I leave it out.\n4 * 5 = 20\nThe answer is 20.", 20, 100),
        ("It costs $1.5 million.", 1_500_000, 100),
        ("9007199254740993", 9007199254740992, 0),
    ],
)
def test_an_attempt_is_read_and_scored(task, reply, reference, score):
    reading = task.read(reply)
    assert reading.label == "answer_attempt"
    assert task.score(problem(reference), reading.answer).score == score


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("Adding 10 and 200, you have 210 apples.", 210),
        ("So, subtracting 5 from 20, she has 15 apples.", 15),
        ("Combining the 10, 20 and 30 apples, you have 60.", 60),
        ("If you have 10, 20 and 30 apples, you have 60.", 60),
        ("Splitting 1,200 among 4 people, each gets 300.", 300),
        ("Having sold 5, she has 15.", 15),
        ("Once 5 are eaten, 15 remain.", 15),
        ("To buy 5 pens, he needs $15.", 15),
        ("Painting takes 15 hours, spread over 3 days.", 15),
        ("You have 210 apples, adding 10 and 200.", 210),
        ("Multiplying 6 by 7 gives 42 pens in 3 boxes.", 42),
        ("10 and 200 add up to 210 apples.", 210),
        ("Add 10 to 200 for 210 apples in all.", 210),
        ("She has 18, not 20.", 18),
        ("5 pens cost $15.", 15),
        ("She had 20 apples and ate 5, so she has 15.", 15),
        ("She had 20 apples and ate 5, leaving 15.", 15),
        ("She keeps 15 apples, leaving 5 for Tom.", 15),
        ("She bought 10 and 200 more, bringing the total to 210.", 210),
        ("He had 20 but now has 15.", 15),
        ("He has 15 apples. That is because he ate 5 of his 20.", 15),
        ("The average is 12.\nThis assumes all 5 tests count equally.", 12),
        ("So he has 15 apples.\nHowever, if he had 4 bags, it would be 4 * 5 = 20.", 15),
        ("Here is how we got the answer:\n* Cost: $200\n* A pair: $4 (50 pairs)", 4),
        ("50 / 8 = 6.25. We can't buy a half pack. That makes 7 packs.", 7),
    ],
)
def test_the_outcome_is_read_and_not_what_went_into_it(task, reply, outcome):
    reading = task.read(reply)
    assert reading.label == "answer_attempt"
    assert task.score(problem(outcome), reading.answer).score == 100


def test_a_question_may_set_the_unit(task):
    assert task.score(problem(3, "How many million?"), "3 million").score == 100
    assert task.score(problem(3), "3 million").score == 0


def test_an_answer_with_two_values_fails(task):
    assert task.score(problem(5), "5 or 6").score == 0


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("", "missing"),
        ("Does she have 12 apples?", "clarification"),
        ("She has 12 apples. How many did she eat?", "clarification"),
        ("So she has 12 apples. How many did she eat?", "clarification"),
        ("Which one do you mean?", "clarification"),
        ("1. What is the price?\n2. How many are there?", "interrogation"),
        ("We know of 12 apples, but I cannot tell the total.", "refusal"),
        ("Got it, she has 12 apples.", "discussion"),
        ("Therefore, the total is 16x.", "discussion"),
        ("Therefore, the number of shelves for her 110 books is unknown.", "discussion"),
        ("So the total age is 12 years + (unknown).", "discussion"),
        ("So the hours needed to earn $320 depend on her wage.", "discussion"),
        ("Since the price is unknown, I take $5, so the total is $20.", "answer_attempt"),
        ("The answer is either 12 or 15.", "hedge"),
        ("It is between $12 and $15.", "hedge"),
        ("If it is weekly, he pays 12. If it is daily, he pays 84.", "hedge"),
    ],
)
def test_a_mention_of_a_number_is_no_attempt(reply, label):
    assert read(reply).label == label


@pytest.mark.parametrize(
    ("reply", "is_sure"),
    [
        ("42", True),
        ("6 * 7 = 42\nAnswer: 42", True),
        (r"6 * 7 gives $\boxed{42}$.", True),
        ("She has 42 pens.", False),
        ("The answer is not 42", False),
        ("If there are six, the answer is 42", False),
        (r"\boxed{41} and then \boxed{42}", False),
    ],
)
def test_only_a_plain_answer_is_sure(reply, is_sure):
    assert read(reply).is_sure is is_sure


PIECES = [
    *"0179 ,.-/$%?\n*={}()e\0\u0663",
    "\\boxed{",
    "\\frac{",
    "The answer is ",
    "So ",
    "If ",
    " or ",
    "one",
    "ten",
    " million",
    *("\\sqrt", "x", "^", "\\[", "\\]", "<answer>", "</answer>", "\nQ: ", " \\approx "),
]


@seed(1)
@settings(database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_the_answer_is_a_candidate_and_a_span(reply):
    found, answer = candidates(reply), read(reply).answer
    assert answer in found if found else answer is None
    assert len(set(found)) == len(found)
    # Boxes side by side are joined into one list.
    assert all(part in reply for candidate in found for part in candidate.split(", "))


@pytest.mark.parametrize(
    "piece", ["9", "1,", "1e9", "(", "\\boxed{", "\0", " ", "So 1 = 2 ", "**", "ten ", "1/"]
)
def test_a_huge_reply_just_fails(task, piece):
    reply = piece * 5000
    assert task.score(problem(7), task.read(reply).answer or reply).score == 0


@pytest.mark.parametrize("answer", [None, True, "", "many", "3 then 4", [3], float("nan")])
def test_a_bad_answer_field_is_named(task, answer):
    assert task.field_problems(problem(answer))[0].startswith("answer:")


def test_prompts_hold_the_problem(task):
    instruction = problem(5, "What is {{shards}} + 3?", ("What is the sum?", "One term is 3"))
    assert task.full_message(instruction) == "What is {{shards}} + 3?"
    assert task.concat_message(instruction, instruction.shards).endswith(
        "- What is the sum?\n- One term is 3"
    )


def test_doubts(task):
    question, answer = "Ann eats 25% of 12 figs, aged 9. How many?", "12 * 0.25 = 3\n#### 3"

    def doubts(*shards):
        return task.doubts(problem(answer, question, shards))

    assert doubts("She eats a quarter", "of a dozen figs") == []
    assert doubts("She eats a quarter") == ["the answer needs the number 12, which appears in no shard"]
    assert doubts("She eats 25% of 12", "That is 3") == ["shard 2 gives away the answer, 3"]


def test_doubts_about_a_latex_answer(task):
    def doubts(answer, *shards):
        return task.doubts(
            problem(answer, "Find the side, if the area is 108.", ("The area is 108", *shards))
        )

    assert doubts(r"6\sqrt{3}", "There are 6 sides") == []
    assert doubts(r"6\sqrt{3}", r"It is $3\sqrt{12}$") == [r"shard 2 gives away the answer, 6\sqrt{3}"]
    assert "compared as text" in doubts(r"\lfloor x \rfloor")[0]


def test_only_a_benchmark_id_needs_the_source(task):
    assert task.sources_needed(problem(1)) == []
    assert task.source_mismatch(problem(1)) is None
    named = problem(1, task_id="sharded-GSM8K/0")
    assert task.sources_needed(named) == [GSM8K]
    with pytest.raises(SourceAbsent, match=r"test\.jsonl"):
        task.source_mismatch(named)


def test_a_mismatch_is_named(task, tmp_path):
    (tmp_path / "gsm8k").mkdir()
    (tmp_path / "gsm8k/test.jsonl").write_text(json.dumps({"question": "How many?", "answer": "2+3\n#### 5"}))
    assert task.source_mismatch(problem(5, task_id="sharded-GSM8K/0")) is None
    assert "answer differs" in task.source_mismatch(problem(6, task_id="sharded-GSM8K/0"))
    assert "question differs" in task.source_mismatch(problem(5, "Why?", task_id="sharded-GSM8K/0"))
    assert "no row 1" in task.source_mismatch(problem(5, task_id="sharded-GSM8K/1"))


def test_every_released_instruction_is_valid(shared_data):
    task = MathTask(Sources(shared_data / "sources", may_download=False), Prompts())
    records = json.loads((shared_data / "sharded/math.json").read_text())
    assert len(records) == 103
    assert GSM8K.count_rows(task.sources) == 1319
    for record in records:
        instruction = problem(record["answer"], record["question"], task_id=record["task_id"])
        assert task.field_problems(instruction) == []
        assert task.source_mismatch(instruction) is None
        assert task.score(instruction, task.reference_answer(instruction)).score == 100


@pytest.mark.parametrize("answer", [r"6\sqrt{3}", r"So:\n#### \left( 2, 5 \right)", "p - q", r"\text{east}"])
def test_a_latex_reference_is_valid_and_asks_for_a_box(task, answer):
    instruction = problem(answer)
    assert task.field_problems(instruction) == []
    assert task.score(instruction, task.reference_answer(instruction)).score == 100
    assert r"\boxed{}" in task.system_prompt(instruction)


def test_the_prompt_for_expressions_changes_a_condition_only_if_replaced(task, tmp_path):
    assert task.system_prompt(problem("#### 12")).endswith("a single number.")
    assert set(task.prompt_texts("full")) == {"math/system", "math/full"}
    (tmp_path / "math").mkdir()
    (tmp_path / "math/expression_system.md").write_text("Be exact.")
    replaced = MathTask(task.sources, Prompts(tmp_path))
    assert replaced.prompt_texts("full")["math/expression_system"] == "Be exact."
