"""Scores one reply by rule, as a run grades a single turn."""

from collections.abc import Mapping
from typing import Any

from lostconv_assets.api.instructions import task_of
from lostconv_assets.calls import finish
from lostconv_assets.dialogue import Conversation, Turn
from lostconv_assets.errors import Fault, InputError
from lostconv_assets.grading.conclusion import conclude
from lostconv_assets.grading.grader import Grader
from lostconv_assets.grading.scorer import Scorer
from lostconv_assets.home import Place
from lostconv_assets.llm.contents import valid_text
from lostconv_assets.llm.thinking import split_thinking
from lostconv_assets.records import Instruction, Reply
from lostconv_assets.tasks.base import JudgedTask, Task

AnyReply = str | Mapping[str, Any] | None
"""Text, or an assistant's message in OpenAI's shape."""


def score(instruction: Instruction, reply: AnyReply, *, home: Place | None = None) -> float:
    """The score of a reply to the whole instruction, from 0 to 100. It is safe in threads and processes.

    Args:
        instruction: One from `load_instructions`.
        reply: The text, or the assistant's message as a dictionary. Thinking is left out.
        home: Where a benchmark's files were downloaded to, if the task reads any.

    Raises:
        InputError: The task needs a judge, or cannot be scored on this machine.
        Fault: The scorer failed on this reply, which therefore has no score.

    Example:
        >>> score(instruction, "That makes 12 jars.")
        100.0
    """
    task = task_of(instruction, home)
    if needs_a_judge(task):
        raise InputError(
            f"The {task.name} task is scored by a model. Give an Episode a `judge`, or use `run`."
        )
    read = as_reply(reply)
    graded = grade_reply(task, instruction, read.text_with_tool_calls if task.takes_tool_calls else read.text)
    conclusion = conclude(task, graded)
    if conclusion.score is None:
        raise Fault(conclusion.halt and conclusion.halt.error)
    return conclusion.score


def grade_reply(task: Task, instruction: Instruction, text: str) -> Conversation:
    turn = Turn(turn=1, user_message="", is_last=True, reply=text)
    return finish(Grader(Scorer(task), instruction).settle(Conversation(turns=(turn,))))


def needs_a_judge(task: Task) -> bool:
    return isinstance(task, JudgedTask) and task.stand_in is None


def as_reply(given: AnyReply) -> Reply:
    """As a provider's reply is read."""
    message = given if isinstance(given, Mapping) else {"content": given}
    content, calls = message.get("content"), message.get("tool_calls") or None
    if not (
        isinstance(content, str | None)
        and ("content" in message or calls)
        and message.get("role", "assistant") == "assistant"
        and (not calls or (isinstance(calls, list) and all(isinstance(each, dict) for each in calls)))
    ):
        raise InputError("A reply must be text, or an assistant's message with text under `content`.")
    text, thoughts = split_thinking(valid_text(content or ""))
    return Reply(
        text=text.strip() if thoughts else text, thinking="\n\n".join(thoughts) or None, tool_calls=calls
    )
