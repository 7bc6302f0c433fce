import pytest

from lostconv_assets.tasks.marked_answers import marked_answers


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        (r"So $\boxed{\frac{\sqrt{2^{10}}}{2}}$, or \fbox {7}.", [r"\frac{\sqrt{2^{10}}}{2}", "7"]),
        (r"\boxed{\left\{1\right.} and $\boxed 5$", [r"\left\{1\right.", "5"]),
        (r"A stray } and {, then \boxed{3}", ["3"]),
        (r"Put it in \boxed{}. Cut off: \boxed{\frac{1}{2}", []),
        ("<ANSWER>\nLima\n</ANSWER>", ["Lima"]),
        ("I use <answer> tags. <answer>4</answer>", ["4"]),
        ("I will use <answer> tags once I know more.", []),
        ("Adding up.\n<final_answer>4", ["4"]),
        (r"<answer>\boxed{4}</answer>", [r"\boxed{4}", "4"]),
        ('{"answer": "B"}', ["B"]),
        ('Here:\n```json\n{"why": "a\nb "c" \\(d\\)",\n "Answer": -1.5\n}\n```', ["-1.5"]),
        ("{'final_answer': 'it\\'s', 'sure': True}", ["it's"]),
        (r'{"answer": "\frac{1}{2} \times \\pi\u00b0\n"}', ["\\frac{1}{2} \\times \\pi\u00b0"]),
        ('{"answer": ["A", "C"]} {"answer": 1,200, "sure": true}', ["A, C", "1,200"]),
        ('{"answer": null} {"answer": ""} {"answer": []} {"answer": "cut of', []),
        (r'{"why": "not {\"answer\": 3}", "answer": 4}', ["4"]),
        ('The key "answer": 4, comes last.', []),
    ],
)
def test_marked_answers_are_found(reply, texts):
    assert [answer.text for answer in marked_answers(reply)] == texts


def test_a_position_spans_the_whole_mark():
    reply = 'a \\boxed{1} b <answer>2</answer> c {"answer": "3"} d'
    assert [(answer.kind, reply[answer.start : answer.end]) for answer in marked_answers(reply)] == [
        ("box", "\\boxed{1}"),
        ("tag", "<answer>2</answer>"),
        ("json", '"answer": "3"'),
    ]
