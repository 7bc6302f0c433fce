"""Settings whose every user message is known beforehand, and which may plant replies in the history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from lostconv_assets.errors import Fault
from lostconv_assets.records import FULL_MARKS, Instruction
from lostconv_assets.runner.reading import reading_of
from lostconv_assets.runner.scene import Cue, Scene, Turn, Twist
from lostconv_assets.runner.users import User
from lostconv_assets.tasks.base import JudgedTask, Task


@dataclass(frozen=True)
class Step:
    message: str
    shard_id: int | None = None
    twist: Twist | None = None
    replies: Sequence[str] = ()
    """If there are any, one of them is planted and the assistant is not asked."""


Script = Callable[[Task, Instruction, Random], list[Step]]
"""Gives no steps where it does not apply, which must not depend on the seed."""


def fixed_history(task: Task, instruction: Instruction, random: Random) -> list[Step]:
    *earlier, last = instruction.shards
    history = [Step(shard.text, shard.shard_id, replies=[shard.fields["reply"]]) for shard in earlier]
    return [*history, Step(last.text, last.shard_id)]


def steps_of(script: Script, task: Task, instruction: Instruction, repetition: int) -> list[Step]:
    # The model is no part of the seed, so every model and remedy meets the same conversations.
    return script(task, instruction, Random(f"{instruction.instruction_hash}/{repetition}"))


async def follow(script: Script, scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    """The next cue, or the whole of a planted turn."""
    step, *later = steps_of(script, scene.task, scene.instruction, scene.repetition)[len(turns) :]
    cue = Cue(
        user_message=step.message,
        shard_id=step.shard_id,
        twist=step.twist,
        is_last=not later,
        plays_on=bool(step.replies) or any(each.twist or each.replies for each in later),
    )
    if not step.replies:
        return cue
    reply = await _first_wrong(scene, step.replies) if step.twist == "wrong_answer" else step.replies[0]
    return Turn(**vars(cue), turn=len(turns) + 1, reply=reply, finish_reason="stop", is_planted=True)


async def _first_wrong(scene: Scene, replies: Sequence[str]) -> str:
    if isinstance(scene.task, JudgedTask):  # only its file can give one, and is taken at its word
        return replies[0]
    assert scene.verdicts
    for reply in replies:
        answer = reading_of(scene.task, reply).answer
        if answer is None or (await scene.verdicts.of(scene.instruction, answer)).score < FULL_MARKS:
            return reply
    raise Fault(
        f"The reply to plant in {scene.instruction.instruction_id} is right. Give it another wrong_reply."
    )
