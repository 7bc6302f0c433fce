"""Multiple choice, and answers in tags, boxes and JSON. The replies are model-written."""

import pytest

from lostconv_assets.tasks.exact.task import ExactTask
from tests.support.plain import instruction, make

TASK = make(ExactTask)
LISTED = "Which gas is lightest?\n\nChoose one option:\nA) Argon\nB) Neon\nC) Helium\nD) Both A and B"
INLINE = "Which gas is lightest? (A) Argon (B) Neon (C) Helium (D) Both A and B. Give the letter."


def passing(reply, question=LISTED, accepted="ABCD"):
    answer = TASK.read(reply).answer
    assert answer is None or answer in TASK.candidates(reply)
    rows = {each: instruction(question=question, answer=each) for each in accepted}
    return [each for each, row in rows.items() if answer and TASK.score(row, answer).score == 100]


@pytest.mark.parametrize("question", [LISTED, INLINE, "Which option is right?"])
@pytest.mark.parametrize(
    "reply",
    [
        "C",
        "c",
        "(C)",
        "[C]",
        "C.",
        "C) Helium",
        "C. Helium",
        "C - Helium",
        "C \u2014 Helium",
        "**C**: Helium",
        "C (Helium)",
        "Helium (C)",
        "Helium (option C)",
        "Option C",
        "Answer: Option (C), Helium",
        "Answer: choice c",
        "Option C is correct.",
        "C is the correct answer.",
        "I would choose C.",
        "I'd go with option C.",
        "The lightest is helium, which corresponds to option C.",
        "The correct answer is **C) Helium**.\n\nA) Argon is heavier.\nB) Neon is too.",
        "The correct option is C.\n\nArgon is heavier.",
        "The correct answer is:\n\n**C. Helium**",
        "The answer is C. Helium is lighter than neon or argon, but it is rare.",
        "The answer is C because option A is too heavy.",
        "The answer is C, not A.",
        "**C) Helium**\n\nThe other gases have heavier atoms.",
        "C\n\nExplanation: the others weigh more.",
        "A) Argon: incorrect\nB) Neon: not correct\nC) Helium: correct\nD) Both: incorrect",
        "A) Argon weighs 40.\nB) Neon weighs 20.\nC) Helium weighs 4.\n\nSo it is C.",
        "A) Argon weighs 40.\nB) Neon weighs 20.\nC) Helium weighs 4.\n\nC) Helium",
        r"$\boxed{\textbf{(C) }\text{Helium}}$",
        r"\[ \boxed{\text{C: Helium}} \]",
        r"Answer: \(\mathrm{C}\)",
        "<answer>\nC) Helium\n</answer>",
        '{"answer": "Option C"}',
    ],
)
def test_a_letter_in_any_common_wrapper(reply, question):
    assert passing(reply, question) == ["C"]


@pytest.mark.parametrize("question", [LISTED, INLINE])
@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("Answer: helium", "C"),
        ("Answer: C Helium", "C"),
        ("The lightest gas is **Helium**.", "C"),
        ("A light gas such as this is helium.", "C"),
        ("Answer: D) Both A and B", "D"),
        ("Answer: Both A and B", "D"),
        ("Answer: C) Neon", ""),
        ("Answer: Neon (C)", ""),
        ("Answer: Helium or Neon", ""),
        ("Answer: C) Helium or Neon", ""),
        ("Answer: Option A or Option C", ""),
        ("Answer: A, C", ""),
        ("Answer: A/C", ""),
        ("Answer: A and C are correct", ""),
        ("Answer: A. Argon B. Neon", ""),
        ("Answer: C. Or maybe B.", ""),
        ("Answer: C, but it could be B", ""),
        ("The answer is not option C.", ""),
        ("Option C is wrong.", ""),
        ("Option A is heavier.", ""),
        ("That rules out option A.", ""),
        ("A) Argon - incorrect", ""),
        ("Is it option C?", ""),
        ("Which do you mean?\nA) Argon\nB) Neon", ""),
        ("A) Argon\nB) Neon\nC) Helium", ""),
        ("Either <answer>A</answer> or <answer>C</answer>.", ""),
        ('{"answer": ["A", "C"]}', ""),
    ],
)
def test_the_options_text_counts_and_two_options_are_no_choice(reply, letters, question):
    assert passing(reply, question) == list(letters)


@pytest.mark.parametrize(
    ("options", "reply", "letter"),
    [
        ("A) O\nB) A\nC) AB", "Answer: A", "A"),
        ("A) O\nB) A\nC) AB", "Answer: B) A", "B"),
        ("A) AA\nB) Aa\nC) aa", "Answer: Aa", "B"),
        ("A) 1\nB) 1.5\nC) 15", "Answer: 1", "A"),
        ("A) 1\nB) 1.5\nC) 15", "So the result is 1.", "A"),
        ("A) 1\nB) 1.5\nC) -1", "Answer: (B) 1.5", "B"),
        ("A) Vitamin C\nB) Vitamin A\nC) Iron", "The answer is vitamin C.", "A"),
        ("A) True, False\nB) False, True\nC) not known", "Answer: C - not known", "C"),
        ("A) red or blue\nB) not red\nC) green", "Answer: not red (B)", "B"),
        ("A) True\nB) False\nC) not known", "Answer: B) False", "B"),
        ("A) $\\frac{1}{2}$\nB) $\\frac{1}{3}$\nC) 12", "So $\\boxed{\\frac{1}{2}}$.", "A"),
    ],
)
def test_options_that_look_like_letters_or_each_other(options, reply, letter):
    assert passing(reply, f"Which?\n{options}", "ABC") == [letter]


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": "Lima", "reasoning": "Some say the answer is Cusco. Do we need to know more?"}',
        'Here it is:\n```json\n{\n  "reasoning": "Not Cusco.",\n  "final_answer": "Lima"\n}\n```',
        "{'answer': 'Lima'}",
        '{"answer": "The capital is Lima."}',
        "The answer is Cusco, I thought.\n<ANSWER> Lima </ANSWER>",
        "<answer>\nCusco was the old capital.\nAnswer: Lima\n</answer>",
        "<answer>Cusco</answer>\nNo, that was long ago.\n<answer>Lima</answer>",
        r"<answer>$\boxed{\text{Lima}}$</answer>",
        r"\boxed{\boxed{\textbf{\text{Lima}}}}",
        "It lies on the coast.\n<answer>Lima",
    ],
)
def test_a_marked_answer_is_read(reply):
    assert passing(reply, "Which city?", ["Lima", "Cusco"]) == ["Lima"]


def test_an_accepted_text_is_also_given_by_its_letter():
    assert passing("Answer: C) Helium", accepted=["Helium", "Neon"]) == ["Helium"]


@pytest.mark.parametrize(
    ("options", "reply", "letters"),
    [
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", "**Answer: B) 100°C**", "B"),
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", r"Answer: B) $100^\circ\text{C}$", "B"),
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", "Answer: B) 100 degrees C", "B"),
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", "Answer: B) 50°C", ""),
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", "Answer: B or C", ""),
        ("A) 0 °C\nB) 100 °C\nC) 50 °C", "Answer: B) 100°C or C) 50°C", ""),
        ("A) 0\nB) 100\nC) 50", "The answer is B (100 °C).", "B"),
        ("A) 2 A\nB) 5 A\nC) 7 A", "**Answer: B) 5.0 A**", "B"),
        ("A) 2 A\nB) 5 A\nC) 7 A", "Answer: B) 5.0 A and A", ""),
        ("A) 2\nB) 5\nC) 7", "Answer: B) 5.0 C) 7.0", ""),
        ("A) 2 N/C\nB) 5 N/C\nC) 7 N/C", "Answer: B) 5.0 N/C", "B"),
        ("A) 2 C\nB) 1.6 x 10^-19 C\nC) 7 C", "**Answer: B) 1.6 \u00d7 10⁻¹⁹ C**", "B"),
        ("A) Iron\nB) Lack of vitamin C\nC) Zinc", "Answer: B) Vitamin C deficiency", "B"),
        ("A) Iron\nB) A and C only\nC) Zinc", "Answer: B) Only A & C", "B"),
        ("A) 2 A\nB) 5 A\nC) 7 A", "Answer: B) five A", "B"),
        ("A) 2 A\nB) 5 A\nC) 7 A", "Answer: B, A", ""),
        ("A) 2 A\nB) 5 A\nC) 7 A", "Answer: B) five amps or A", ""),
        ("A) Iron\nB) Cells of type A\nC) Zinc", "Answer: B) Type A.", "B"),
    ],
)
def test_a_letter_in_an_options_wording_is_no_second_choice(options, reply, letters):
    assert passing(reply, f"Which?\n{options}", "ABC") == list(letters)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("The answer is C. Note that B is a noble gas too.", "C"),
        ("The answer is C. Neon has a full shell too.", "C"),
        ("The answer is C. Would you like more?", "C"),
        ("The answer is C. Unlike B, it is light.", "C"),
        ("The answer is C. Option B (Neon) glows red.", "C"),
        ("**Answer: C) Helium** A, B and D weigh more.", "C"),
        ("The answer is C. A common mistake is B.", "C"),
        ("The answer is C. We can rule out options A and B.", "C"),
        ("The answer is C. Students often wrongly pick B.", "C"),
        ("The answer is C. Eliminating A leaves B.", ""),
        ("The answer is C. Make that B, neon.", ""),
        ("Answer: C. A) Argon", ""),
        ("Answer: C. A and B.", ""),
        ("The answer is C. B too.", ""),
        ("The answer is C. B is correct too.", ""),
        ("The answer is C. B is too.", ""),
        ("Option C is correct. Option A is wrong because argon is heavy.", "C"),
        ("Option C is correct. Argon and neon are heavier gases.", "C"),
        ("**C is the correct answer.** Option A is heavy. Option B glows red.", "C"),
        ("I would choose C. Options A and B are wrong.", "C"),
        ("It is helium. The other options are incorrect.", "C"),
        ("Answer: C, A and B are light.", ""),
        ("Option C is correct. Option C is wrong.", ""),
        ("Option C is correct. Option A is also correct.", ""),
        ("Option A is correct. Wait, argon is heavy. I would choose C.", "C"),
        ("A is correct. B is correct. So it is D.", "D"),
        ("Please give me the options. For example: A) Argon", ""),
        ("Please give me the options. For example:\nA) Argon", ""),
        ("Please give me the options, like this:\nA) Argon", ""),
        ("What are the options? E.g. (A) Argon", ""),
        ("I cannot see the options. They might look like this: A) Argon", ""),
        ("An option has a letter, such as (A) Argon.", ""),
        ("It is helium. Would you like more? For example, I can describe argon.", "C"),
    ],
)
def test_what_is_said_of_other_options_or_as_an_example_is_no_choice(reply, letters):
    assert passing(reply) == list(letters)
