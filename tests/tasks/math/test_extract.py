"""The replies here, and those in `cases.jsonl`, are model-written."""

import json
from pathlib import Path

import pytest

from benchmarks.agreement.math import measure_reasoning
from lostconv_assets.llm.thinking import split_thinking
from lostconv_assets.tasks.math.extract import candidates, read
from lostconv_assets.tasks.math.fields import MathFields
from lostconv_assets.tasks.math.score import is_right

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


def passes(reply, reference):
    reading = read(reply)
    return reading.label == "answer_attempt" and is_right(reading.answer, str(reference), "")


def could_pass(reply, reference):
    """Whatever a labeller chose."""
    return any(is_right(candidate, str(reference), "") for candidate in candidates(reply))


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_a_reported_case(case):
    reference = MathFields(question="How many?", answer=case["reference"]).final_answer
    assert 100 * passes(split_thinking(case["reply"])[0], reference) == case["expected"]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("So the cost is 15 times 4, which is 60 dollars.", 60),
        ("The total is 15 times 4, or 60.", 60),
        ("The total is 15 * 4, or $60.", 60),
        ("Thus the share is 84 divided by 7, giving 12 each.", 12),
        ("The rest is 50 minus 18, leaving 32 cards.", 32),
        ("The rest is 50 minus the 18 he sold, which leaves 32 cards.", 32),
        ("The sum is 20 (red) + 14 (blue), for a total of 34.", 34),
        ("The pay is $12 per hour times 8 hours, so $96.", 96),
        ("The pay is $12 per hour for 8 hours, totaling $96.", 96),
        ("The bill is $40 plus a $6 tip, making $46 in all.", 46),
        ("The discount is 20% of $50, which comes to $10.", 10),
        ("The discount is 20% of $50, which is $10.", 10),
        ("Her age is half of 30, which is 15.", 15),
        ("The total is the sum of 12 and 9, which is 21.", 21),
        ("The area is 12 multiplied by 8, i.e. 96.", 96),
        ("The answer is 12 multiplied by 8, which equals 96.", 96),
        ("The answer is 12 \u00d7 8 = 96.", 96),
        ("The answer is 96, which is 12 times 8.", 96),
        ("She has 96 rolls (12 trays times 8 rolls).", 96),
        ("So it takes 5 * 60 = 300 minutes, which is equivalent to 5 hours.", 5),
        ("So he has 6 + 3 = 9.\nTo find what is left, we take it from the whole: 12 - 9 = 3.", 3),
        ("**Add 22 to it:** 48 gumballs + 22 gumballs = 70 gumballs", 70),
        ("A day is 3 + 3 = 6 miles.\nA week = 6 miles per day \u00d7 5 days = 30 miles", 30),
        ("He had $10 and spent $7, leaving him with $10 - $7 = $3.", 3),
        ("So they sold 25 / 5 = 5 cups.  At $3 a cup, they spent 5 * $3 = $15.", 15),
        ("Therefore she makes $18, since the price is $2.", 18),
        ("12 * 8 = 96\nSo she bakes 96 rolls.\n\n**Verification:**\n96 / 8 = 12, which matches.", 96),
        ("So she bakes 90 rolls.\nLet's check:\n90 / 8 = 11.25, which is wrong.\nThe answer is 96.", 96),
        ("The rate is 700/1000 = 0.7 or 70%.", 70),
        ("300 / 10 = 30\nSo she shared the cards with 30 pupils, giving 10 cards to each.", 30),
    ],
)
def test_an_operand_is_not_the_outcome(reply, outcome):
    assert passes(reply, outcome)


@pytest.mark.parametrize(
    "formula",
    [
        "\\[\n54\n\\]",
        "\\[ 54 \\text{ cm} \\]",
        "$$\n\\mathbf{54}\\ \\text{cm}^2\n$$",
        "$$54\\%$$\n\nI hope that helps!",
        "\\(54\\) cm",
        "**54 cm**",
        "\\[\n6 \\times 9\n= 54\n\\]",
        "\\[\n\\text{Height} = 54 \\text{ cm}\n\\]",
        "\\[\n\\begin{aligned}\nh &= 6 \\cdot 9 \\\\\n&= 54\n\\end{aligned}\n\\]",
        "\\begin{equation}\n54\n\\end{equation}",
    ],
)
@pytest.mark.parametrize("lead", ["Thus, the height after 6 weeks is:", "So in 6 weeks the vine reaches"])
def test_a_closing_formula_is_the_answer(lead, formula):
    assert passes(f"Each week adds 9 cm.\n\n{lead}\n\n{formula}", 54)


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("It is 1 250 000 people.", 1250000),
        ("It is 12\u00a0000.50 euros.", "12000.5"),
        ("\\boxed{12\\ 000}", 12000),
        ("The answer is $12\\,000$.", 12000),
        ("So he earns $40k a year.", 40000),
        ("The answer is 2\u00be cups.", "2.75"),
        ("It takes 2 and a half hours.", "2.5"),
        ("The answer is 8!", 8),
        ("The area is 24 cm^2.", 24),
        ("The area is 24 m\u00b2.", 24),
        ("The area is $24 \\text{ cm}^2$.", 24),
        ("He runs at 5m/s.", 5),
        ("It weighs 12kg.", 12),
        ("It is 72\u00b0F outside.", 72),
        ("She earns $18/h.", 18),
        ("It costs $5 and the other $6, so $11 in all.", 11),
        ("The answer is 18 - a good haul.", 18),
        ("So she must start at 2:00 pm.", 2),
        ("So $x = 5$.", 5),
        ("\\boxed{\\large 96}", 96),
        ("\\boxed{\\color{green}{\\bf 96}}", 96),
        ("The area is $96\\,m^2$.", 96),
        ("The answer is 3x faster.", 3),
        ("Therefore, she needs 3 500 ml bottles.", 3),
        ("So $\\boxed{90}$, or $x = \\boxed{90}$", 90),
        ("\\boxed{\\$1.5 \\text{ million}}", 1500000),
        ("\\boxed{\\text{She has 18 apples after 3 days}}", 18),
    ],
)
def test_a_number_is_read_whole(reply, number):
    assert passes(reply, number)


@pytest.mark.parametrize(
    "form",
    [
        "The answer is {}.",
        "So she has **{}** pens.",
        "Thus we get ${}$.",
        "\\[ {} \\]",
        "\\boxed{{{}}}",
        "<answer>{}</answer>",
    ],
)
@pytest.mark.parametrize(
    "expression",
    [
        *(
            "6\\sqrt{3}",
            "6\u221a3",
            "\u221a6",
            "sqrt(6)",
            "6 \\pi",
            "6\u03c0",
            "6^3",
            "2^6",
            "6\u00b2",
            "6^{10}",
        ),
        *("6 - x", "x + 6", "6x", "6xy", "6n + 1", "6(x + 1)", "x/6", "\\frac{6}{x}", "6 minus x", "6 + 2i"),
        *("6 root 3", "6 times the square root of 3", "6 to the power of 2", "6 times pi", "6 squared"),
        *("\u00b16", "\\pm 6", "6\u00bd", "6k", "6 + 3", "6 \\times 10^3", "(6, 2)", "6:30", "\\log 6"),
    ],
)
def test_part_of_an_expression_is_no_candidate(form, expression):
    assert not could_pass(form.format(expression), 6)


@pytest.mark.parametrize(
    ("reply", "reference"),
    [
        ("So the side is $6\\sqrt{3}$ cm.", "\\sqrt{108}"),
        ("The side is 6\u221a3 cm.", "6\\sqrt{3}"),
        ("So $s = 2 \\cdot 3\\sqrt{3} = 6\\sqrt{3} \\approx 10.39$.", "6\\sqrt{3}"),
        ("So $s = 6\\sqrt{3} \\approx 10.39$.", "10.39"),
        ("So $p = \\frac{14}{3} \\approx 4.67$.", "\\frac{14}{3}"),
        ("So the point is \\(\\left(3, \\frac{\\pi}{2}\\right)\\).", "(3, \\pi/2)"),
        ("With 2 lines, the point is (2, 5).", "(2,5)"),
        ("Therefore the remainder is $-13x + 3$.", "3 - 13x"),
        ("The answer is $p - q$.", "p-q"),
        ("Thus the plane is\n\\[\n5x - 7y + 4 = 0.\n\\]", "5x - 7y + 4 = 0"),
        ("Thus $v = \\begin{pmatrix} 1 \\\\ -2 \\end{pmatrix}$.", "\\begin{pmatrix}1\\\\-2\\end{pmatrix}"),
        ("The roots: $x=\\boxed{1}$ or $x=\\boxed{-2}$", "-2, 1"),
        ("The roots are $\\boxed{1}$ and $\\boxed{-2}$.", "-2, 1"),
        ("It is \\boxed{\\frac{\\sqrt{1 + \\frac{1}{2^{2}}}}{3}}, for 4 sides.", "\\frac{\\sqrt5}{6}"),
        ("Of the 5, the fastest is \\boxed{\\text{Evelyn}}.", "\\text{Evelyn}"),
        ('{"answer": "\\\\frac{\\\\pi}{2}"}', "\\pi/2"),
        ("We have $(4 - k) + (3k - 2) = 2k + 2$.", "2 + 2k"),
        ("So the count is $8!$.", "40320"),
    ],
)
def test_an_expression_is_an_answer(reply, reference):
    assert passes(reply, reference)


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": 96, "reasoning": "So 12 trays hold 8 each."}',
        '```json\n{"reasoning": "The answer is 90, plus 6.", "final_answer": "$96.00"}\n```',
        '{"steps": ["\\\\boxed{12}"], "answer": "She has 96 rolls after 3 days."}',
        "<answer>96</answer>\nThat is 12 trays, so 8 on each.",
        "<answer>\nThe total is 12 * 8 = 96.\n</answer>",
        "<answer>$\\boxed{96}$</answer>",
        '{"answer": 96, "steps": [{"question": "Trays?", "answer": 12}]}',
        "\\boxed{96}\n\nCheck: 96 / 8 = 12, so the answer is right.",
        "\\boxed{96}\n\nWe may check our answer: 96 / 8 = 12.",
        "\\boxed{\\boxed{96}}",
        "\\boxed{\\text{\\textbf{\\mathrm{96}}}} for 12 trays, so 8 each.",
        "First \\boxed{12}, and so \\boxed{12 \\times 8 = 96}.",
    ],
)
def test_a_marked_answer_outranks_the_prose(reply):
    assert passes(reply, 96)
    assert read(reply).answer in candidates(reply)


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ('{"reasoning": "So there are 96.", "answer": "Not enough information"}', "refusal"),
        ("So far 96. <answer>How many trays are there?</answer>", "clarification"),
        ("So far 96. <answer>unknown</answer>", "discussion"),
        ("It is \\boxed{90} or \\boxed{96}.", "hedge"),
    ],
)
def test_a_mark_may_hold_no_single_answer(reply, label):
    assert read(reply).label == label
    assert not is_right(read(reply).answer, "96", "")


@pytest.mark.parametrize(
    "answer", ["The answer is 14.", "So she has 14 eggs.", "#### 14", "\\boxed{14}", "14"]
)
@pytest.mark.parametrize(
    "run_on",
    [
        "\n\nQ: A hen lays 3 eggs a day. How many in 2 days?\nA: The answer is 6.",
        "\n**Question 2:** A hen lays 3 eggs a day. How many in 2 days?\n\\boxed{6}",
        "\n\n### Problem\nA hen lays 3 eggs a day. Find the eggs of 2 days.\n### Solution\nThe answer is 6.",
        "\n\nHuman: And 3 times 2?\n\nAssistant: The answer is 6.",
        "<|im_end|>\n<|im_start|>user\nAnd 3 times 2?<|im_end|>\n<|im_start|>assistant\nThe answer is 6.",
    ],
)
def test_an_invented_question_is_not_followed(answer, run_on):
    assert passes(answer + run_on, 14)
    assert not could_pass(answer + run_on, 6)


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("The answer is 14.\n\nA hen lays 3 eggs a day. How many in 2 days?\nThe answer is 6.", 14),
        ("Question: A hen lays 3 eggs a day. How many in 2 days?\nAnswer: 6", 6),
        ("Q: 3 eggs a day for 2 days?\nA: 6\n\nQ: 4 eggs a day for 2 days?\nA: 8", 6),
        ("User: 3 eggs a day for 2 days?\nAssistant: The answer is 6.", 6),
        ("Given:\n- 3 eggs a day\nQuestion: How many in 2 days?\nThe answer is 6.", 6),
        ("A hen lays 3 eggs a day.\nQuestion: How many in 2 days?\n3 * 2 = 6", 6),
        ("The answer is 5.\n\nWait, what is 3 times 2? The answer is 6.", 6),
        ("**Problem 1:** eggs a day\nSo 1 + 2 = 3.\n**Problem 2:** eggs in 2 days\nSo 3 * 2 = 6.", 6),
        ("Hens lay 3 eggs a day.\nEggs per user: 6", 6),
        ("**Q1:** 4 * 5 = 20\n**Q2:** 20 + 16 = 36\n**Q3:** 40\n\n\\boxed{96}", 96),
        ("Reading: 2 * 30 = 60 minutes\nExercise: 3 * 12 = 36 minutes\nThe answer is 96.", 96),
        ("Dog: 20 * 4 = 80\nHuman: 8 * 2 = 16\nTotal: 80 + 16 = 96", 96),
        ("Let me recap.\n\nUser: 12 trays with 8 rolls.\n\nSo 12 * 8 = 96.", 96),
        ("So there are 12 trays.\n\nProblem: 12 trays of 8, 4 sold, 4 made. How many?\nAnswer: 96", 96),
        ("My earlier answer was 84.\n\n### Problem\nHow many on 12 trays of 8?\n\n**Answer: 96**", 96),
        ("Answer: 12\n\n**Part 2: How many rolls are on 12 trays?**\n12 * 8 = 96\nFinal answer: 96", 96),
        ("Question 1: How many trays?\nAnswer: 12\n\nQuestion 2: How many rolls?\nAnswer: 96", 96),
        ("Answer: 12\n\nWith 8 rolls each, how many is that?\n12 * 8 = 96\nFinal answer: 96", 96),
    ],
)
def test_only_a_new_question_ends_a_reply(reply, number):
    assert passes(reply, number)


@pytest.mark.parametrize(
    "reply",
    [
        "At first I got \\boxed{12}.\n\nWait, I misread: 12 * 8 = 96.\n\nThe answer is 96.",
        "Step 1: trays: \\boxed{12}\nStep 2: 12 * 8 = 96\n\n**Final answer: 96**",
    ],
)
def test_a_box_gives_way_to_an_answer_worked_out_after_it(reply):
    assert passes(reply, 96)
    assert not passes(reply, 12)


@pytest.mark.parametrize(
    "reply",
    [
        "So the total is $60 + tax.",
        "Total = 60 - apples_eaten",
        "The total is \\(60 - \\text{cost of the book}\\).",
        "\\boxed{\\text{not } 60}",
        "So it is not 60.",
    ],
)
def test_a_number_that_is_denied_or_left_open_is_no_answer(reply):
    assert not passes(reply, 60)


@pytest.mark.slow
def test_reasoning_that_ends_on_the_right_number_passes(shared_data):
    results = measure_reasoning(shared_data)
    assert len(results) == 3
    for result in results:
        assert result.n_compared > 1000 and result.rate >= 0.99, result.what
