"""Settings whose every user message is known beforehand, and which may plant replies in the history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from lostconv_assets.conversation.context import Context
from lostconv_assets.conversation.settings.base import Setting
from lostconv_assets.conversation.users.base import UserSimulator
from lostconv_assets.dialogue import Turn, Twist, UserTurn
from lostconv_assets.errors import Fault
from lostconv_assets.grading.rules import reading_of
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.base import JudgedTask, Task


@dataclass(frozen=True)
class Step:
    message: str
    shard_id: int | None = None
    twist: Twist | None = None
    replies: Sequence[str] = ()
    """If there are any, one of them is planted and the assistant is not asked."""
    plays_on: bool = False


Script = Callable[[Task, Instruction, Random], list[Step]]
"""Gives no steps where it does not apply, which must not depend on the seed."""


def scripted(name: str, script: Script) -> Setting:
    def applies(context: Context) -> bool:
        return bool(steps_of(script, context))

    return Setting(name, "sharded", partial(_follow, script), applies=applies, is_script=True)


def fixed_history(task: Task, instruction: Instruction, random: Random) -> list[Step]:
    *earlier, last = instruction.shards
    history = [Step(shard.text, shard.shard_id, replies=[shard.fields["reply"]]) for shard in earlier]
    return [*history, Step(last.text, last.shard_id)]


def steps_of(script: Script, context: Context) -> list[Step]:
    return script(context.task, context.instruction, Random(context.seed))


async def _follow(script: Script, context: Context, user: UserSimulator, turns: Sequence[Turn]) -> UserTurn:
    step, *later = steps_of(script, context)[len(turns) :]
    said = UserTurn(
        user_message=step.message,
        shard_id=step.shard_id,
        twist=step.twist,
        is_last=not later,
        plays_on=step.plays_on or bool(step.replies) or any(each.twist or each.replies for each in later),
    )
    if not step.replies:
        return said
    reply = await _first_wrong(context, step.replies) if step.twist == "wrong_answer" else step.replies[0]
    return Turn(**vars(said), turn=len(turns) + 1, reply=reply, is_planted=True)


async def _first_wrong(context: Context, replies: Sequence[str]) -> str:
    # Only its file can give a judged task such a reply, and is taken at its word.
    if context.grader is None or isinstance(context.task, JudgedTask):
        return replies[0]
    for reply in replies:
        answer = reading_of(context.task, reply).answer
        if answer is None or not (await context.grader.mark(answer, 0)).is_full:
            return reply
    raise Fault(
        f"The reply to plant in {context.instruction.instruction_id} is right. Give it another wrong_reply."
    )
