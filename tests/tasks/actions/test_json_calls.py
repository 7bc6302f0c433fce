"""The replies are model-written."""

import json

import pytest

from lostconv_assets.llm.thinking import without_thinking
from lostconv_assets.tasks.actions.calls import Call, parse_calls
from lostconv_assets.tasks.actions.extract import read

ARGUMENTS = [{"plant": "fern (tall=1)", "is_dry": True}, {"plant": "palm", "is_dry": False}]
CALLS = [Call("garden.water", each) for each in ARGUMENTS]
NAME = "garden.water"


def each(template, between="\n"):
    return between.join(
        template.replace("NAME", NAME).replace("ARGS}", f"{json.dumps(a)}") for a in ARGUMENTS
    )


def listed(shape):
    return [shape(arguments) for arguments in ARGUMENTS]


OPENAI = listed(
    lambda a: {"id": "1", "type": "function", "function": {"name": NAME, "arguments": json.dumps(a)}}
)
TOOL_USES = {"tool_uses": listed(lambda a: {"recipient_name": f"functions.{NAME}", "parameters": a})}


@pytest.mark.parametrize(
    "reply",
    [
        each('<tool_call>\n{"name": "NAME", "arguments": ARGS}}\n</tool_call>'),
        "<|python_tag|>" + each('{"type": "function", "name": "NAME", "parameters": ARGS}}', "; "),
        each('Next:\n```json\n{"function": "NAME", "args": ARGS}}\n```'),
        each("[TOOL_CALLS]NAME[ARGS]ARGS}", ""),
        each("<function=NAME>ARGS}</function>"),
        "<|channel|>analysis<|message|>Two.<|end|>"
        + each(
            "<|start|>assistant<|channel|>commentary to=functions.NAME "
            "<|constrain|>json<|message|>ARGS}<|call|>"
        ),
        f"Here:\n```json\n{json.dumps(OPENAI, indent=2)}\n```",
        json.dumps({"role": "assistant", "content": None, "tool_calls": OPENAI}),
        json.dumps(listed(lambda a: {"type": "tool_use", "name": NAME, "input": a})),
        json.dumps(listed(lambda a: {NAME: a})),
        json.dumps(listed(lambda a: {"name": NAME, **a})),
        json.dumps({"calls": listed(lambda a: {"type": "function", "id": "1", "function": NAME, **a})}),
        "\n".join(listed(lambda a: json.dumps({"tool": NAME, **a}))),
        json.dumps(TOOL_USES),
        json.dumps({"recipient_name": "multi_tool_use.parallel", "parameters": TOOL_USES}),
        repr(listed(lambda a: {"name": NAME, "arguments": a})),
    ],
)
def test_calls_written_as_json_are_read(reply):
    reading = read(without_thinking(reply))
    assert (reading.label, parse_calls(reading.answer)) == ("answer_attempt", CALLS)


@pytest.mark.parametrize(
    "reply",
    [
        '[{"name": "f", "arguments": {"a": 1}}, {"name": "f", "arguments": {"a": }}]',
        '[{"name": "f", "arguments": {"a": 1}}, {"name": "f", "arguments": [1]}]',
        '{"name": "f", "arguments": {"a": __import__("os").getpid()}}',
        '{"name": "f", "arguments": ' + "[" * 50_000,
    ],
    ids=["broken", "unnamed", "expression", "deep"],
)
def test_a_broken_call_spoils_them_all(reply):
    assert parse_calls(reply) is None


@pytest.mark.parametrize(
    "data",
    [
        '{"name": "f", "description": "Does it.", "parameters": {"type": "dict", "properties": {}}}',
        '{"plant": "fern", "ml": 200}',
        '{"name": "f", "description": "Does it."}',
        '{"name": "Boston fern", "ml": 200}',
        '{"error": "no plant"}',
    ],
)
def test_other_json_is_no_call(data):
    assert read(f"I have {data}. Which plant?").answer is None
    assert read(f"I have {data}.\n[f(a=1)]").answer == "[f(a=1)]"


def test_json_within_a_calls_arguments_is_a_value():
    assert parse_calls('[f(a={"name": "g", "args": {}})]') == [Call("f", {"a": {"name": "g", "args": {}}})]


def test_a_flat_calls_arguments_may_have_any_name():
    calls = parse_calls('{"function": "add", "name": "Ann", "id": 7, "type": "guest"}\n{"name": "save"}')
    assert calls == [Call("add", {"name": "Ann", "id": 7, "type": "guest"}), Call("save", {})]


@pytest.mark.parametrize(
    "call", ["[f(a=1)]", "[f()]", '{"name": "f", "arguments": {"a": 1}}', '{"name": "f", "arguments": {}}']
)
def test_a_record_with_a_name_is_no_call_beside_a_real_one(call):
    assert read(f'{call}\nIt returns:\n[{{"name": "fern", "ml": 200}}]').answer == call
