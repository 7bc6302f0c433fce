"""What the tasks with a scripted user share: the whole reply is the answer, and it earns partial credit."""

from lostconv_assets.records import Instruction, Reading, Shard
from lostconv_assets.tasks.base import Task


class ScriptedTask(Task):
    is_scripted = True
    has_partial_credit = True

    def system_prompt(self, instruction: Instruction) -> str:
        return self.prompts.render(f"{self.name}/system")

    def candidates(self, reply: str) -> list[str]:
        return [reply.strip()] if reply.strip() else []

    def read(self, reply: str) -> Reading:
        if not reply.strip():
            return Reading(label="missing", is_sure=True)
        return Reading(label="answer_attempt", answer=reply.strip(), is_sure=True)


def is_opening(instruction: Instruction, shard: Shard) -> bool:
    return shard.shard_id == instruction.shards[0].shard_id
