"""What a setting and a user know of the conversation that they speak in."""

from collections.abc import Sequence
from dataclasses import dataclass

from lostconv_assets.calls import Models, Suspending
from lostconv_assets.grading.grader import Grader
from lostconv_assets.records import Instruction, Shard
from lostconv_assets.tasks.base import Task


@dataclass(frozen=True)
class Context:
    task: Task
    instruction: Instruction
    shards: Sequence[Shard]
    """As the setting delivers them."""
    repetition: int
    conversation_id: str = ""
    models: Models = Suspending()  # noqa: RUF009 (it has no state)
    grader: Grader | None = None
    """None where the turns are only outlined."""

    @property
    def seed(self) -> str:
        """The model is no part of it, so every model and remedy meets the same conversations."""
        return f"{self.instruction.instruction_hash}/{self.repetition}"
