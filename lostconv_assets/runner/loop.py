"""The one conversation loop. Settings, users, remedies and labellers plug into it."""

import json

from lostconv_assets.errors import PromptTooLong
from lostconv_assets.records import Message, Reply, as_history
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.grading import Grading
from lostconv_assets.runner.scene import Cue, Scene, Turn


async def converse(scene: Scene, condition: Condition, grading: Grading, turns: list[Turn]) -> None:
    """Play on from `turns`, adding to them, until an answer is right or nothing can follow."""
    for stored in turns:
        if await _ends(scene, grading, turns[: stored.turn]):
            return
    while True:
        cue = await condition.cue(scene, turns)
        # A setting that plants the reply gives a whole turn.
        turns.append(cue if isinstance(cue, Turn) else await _answered(scene, condition, turns, cue))
        if await _ends(scene, grading, turns):
            return


async def _ends(scene: Scene, grading: Grading, turns: list[Turn]) -> bool:
    if turns[-1].is_planted:
        return False
    # Asked of every reply, so that a run which stops early has paid for all that its scores need.
    is_right = await grading.is_right(scene, turns)
    return bool(turns[-1].ending) or (is_right and not turns[-1].plays_on)


async def _answered(scene: Scene, condition: Condition, turns: list[Turn], cue: Cue) -> Turn:
    assistant, remedy, number = condition.assistant, condition.remedy, len(turns) + 1
    request = plain = assistant.request(scene.task.system_prompt(scene.instruction), _dialogue(turns, cue))
    if remedy:
        messages = await remedy.rewrite(plain.messages, scene.caller, number)
        request = plain.model_copy(update={"messages": messages})
    reply = await scene.caller.ask(assistant, request, number, takes_tool_calls=scene.task.takes_tool_calls)
    # What only a remedy or a planted mistake makes too long is a result, and sets no instruction aside.
    is_first = not turns or scene.task.has_fixed_history
    if reply.finish_reason == "context_overflow" and is_first and not remedy:
        raise PromptTooLong("The first prompt does not fit the model's context.")
    return Turn(
        **vars(cue),
        turn=number,
        sent_json=json.dumps(request.messages) if remedy and request != plain else None,
        reply=_with_tool_calls(reply) if scene.task.takes_tool_calls else reply.text,
        thinking=reply.thinking,
        finish_reason=reply.finish_reason,
    )


def _with_tool_calls(reply: Reply) -> str:
    """Some servers take the calls that a model writes out of its text."""
    functions = [call.get("function", call) for call in reply.tool_calls or []]
    return f"{reply.text}\n{json.dumps(functions, ensure_ascii=False)}".strip() if functions else reply.text


def _dialogue(turns: list[Turn], cue: Cue) -> list[Message]:
    dialogue: list[Message] = []
    for turn in turns:
        dialogue += [{"role": "user", "content": turn.user_message}, as_history(turn.reply)]
    return [*dialogue, {"role": "user", "content": cue.user_message}]
