"""The replies here are model-written."""

import pytest

from lostconv_assets.llm.thinking import split_thinking, without_thinking

FINAL = "<|start|>assistant<|channel|>final<|message|>"
COMMENTARY = "<|end|><|start|>assistant<|channel|>commentary<|message|>"
FAMILIES = [
    ("<think>", "</think>", ""),
    ("<Thinking>", "</Thinking>", ""),
    ("<thought>", "</thought>", ""),
    ("<reasoning>", "</reasoning>", ""),
    ("<analysis>", "</analysis>", ""),
    ("<reflection>", "</reflection>", ""),
    ("<reason>", "</reason>", ""),
    ("<thought_process>", "</thought_process>", ""),
    ("<thinking_process>", "</thinking_process>", ""),
    ('<thinking mode="deep">', "</thinking>", ""),
    ('<details type="reasoning" done="true">', "</details>", ""),
    ("```thinking\n", "\n```\n", ""),
    ("<|channel|>analysis<|message|>", COMMENTARY, "<|end|>"),
    ("analysis", "assistantcommentary", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("<think>", "</think><response>", "</response>"),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<unused94>thought\n", "<unused95>", ""),
    ("<|channel|>analysis<|message|>", f"<|end|>{FINAL}", "<|return|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", f"<|end|>\n{FINAL}", "<|end|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|channel|>final <|constrain|>json<|message|>", ""),
    ("analysis", "assistantfinal", ""),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
]


@pytest.mark.parametrize(("opening", "closing", "end"), FAMILIES)
def test_a_thought_is_parted_from_the_reply_even_if_cut_off(opening, closing, end):
    text, thoughts = split_thinking(f"{opening}It may be 12.{closing}How many trays?{end}")
    assert (text.strip(), [each.strip() for each in thoughts]) == ("How many trays?", ["It may be 12."])
    assert without_thinking(f"{opening}It may be 12.") == ""


@pytest.mark.parametrize(
    "closing", ["</think>", "[/THINK]", "<channel|>", f"<|end|>{FINAL}", "assistantfinal"]
)
def test_the_chat_template_may_have_written_the_opening(closing):
    assert split_thinking(f"It may be 12.{closing}Lima") == ("Lima", ["It may be 12."])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Let me see. <think>the answer is 18", "Let me see. "),
        ("<think>```python\nx = 1\n</think>\n```\ny\n```", "\n```\ny\n```"),
        ("```python\nx = 1\n</think>\n```python\ny\n```", "\n```python\ny\n```"),
        ("<think>Cut at `</think>`, so 18</think>Use `a </think> b`.", "Use `a </think> b`."),
        ('[THINK]They said "12"[/THINK]Lima', "Lima"),
        ("<think>Not [/THINK] but 12", ""),
        (f"{FINAL}Lima", "Lima"),
        ("Here:\n```python\ndef f(s):\n    return s.split('x</think>')\n```", None),
        ("Here:\n```\n<think>\n</think>\n```\n", None),
        ("def f(s): return s.split('</think>')", None),
        ("Mistral writes `[THINK]` first.", None),
        ("analysis of the data gives 12.", None),
        ("analysisResult = run(12)", None),
        ("The answer is 12.\nHere is my response: done.", None),
        ("I [think] it is <response>12</response>", None),
    ],
)
def test_a_marker_counts_anywhere_but_in_code_and_quotes(content, text):
    assert split_thinking(content)[0] == (content if text is None else text)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("[think]12[/think]Which?", "Which?"),
        ("Thinking...\n12\n...done thinking.\n\nWhich?", "Which?"),
        ("Which?\n<reflection>12</reflection>", "Which?"),
        ("<analysis><reason>Four each.</reason> 12</analysis><reflection>12</reflection>Which?", "Which?"),
        ("```thinking\n```python\nx = 12\n```\n12\n```\nWhich?", "Which?"),
        ("<think>12</think><analysis>Lima</analysis>", "<analysis>Lima</analysis>"),
        ("<analysis>The answer is 12.</analysis>", None),
        ("<reasoning>The answer is 12.</reasoning>", None),
        ("Here it is:\n<analysis>The answer is 12.</analysis>", None),
        ("Type ban <user> <reason> to ban them.", None),
        ("<error>\n<reason>Too long</reason>\n</error>", None),
        ("Here:\n```xml\n<reason>Too long</reason>\n```\nDone.", None),
        ('def f(x):\n    return f"<reason>{x}</reason>"', None),
        ("[Reasoning]\nFour each.\n[Answer]\n12", None),
        ("Thinking... It is 12.", None),
        ("<details><summary>Steps</summary>Four each.</details>12", None),
    ],
)
def test_a_marker_that_an_answer_can_use_too_holds_a_thought_only_beside_a_reply(content, text):
    assert without_thinking(content) == (content if text is None else text)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<|begin_of_box|>Lima<|end_of_box|>", "Lima"),
        ("<think>Cusco</think>It is <|begin_of_box|>Lima<|end_of_box|>.", "It is Lima."),
        ("<|START_RESPONSE|>Lima<|END_RESPONSE|>", "Lima"),
        ("<|channel|>commentary<|message|>Lima<|end|>", "Lima"),
        (f"<|channel|>analysis<|message|>Cusco{COMMENTARY}Lima<|end|>{FINAL}Done.", "Lima\n\nDone."),
        ("Cut at `<|end_of_box|>` or '<|end|>'.", "Cut at `<|end_of_box|>` or '<|end|>'."),
    ],
)
def test_special_tokens_around_the_reply_are_removed(content, text):
    assert without_thinking(content) == text
