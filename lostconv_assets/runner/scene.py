"""What the loop and its parts hand to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lostconv_assets.errors import Fault, RunStopped
from lostconv_assets.llm.thinking import without_thinking
from lostconv_assets.records import FinishReason, Instruction, Shard
from lostconv_assets.runner.calls import Caller
from lostconv_assets.runner.verdicts import Verdicts
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.base import Task

Twist = Literal["vague_opening", "late_goal", "wrong_value", "correction", "wrong_answer"]

NOT_APPLICABLE = "not_applicable"
"""The status, and the end reason, of an instruction that a setting leaves out."""


@dataclass(frozen=True)
class Scene:
    """What stays the same through one conversation."""

    task: Task
    instruction: Instruction
    caller: Caller
    shards: Sequence[Shard] = ()
    """As the setting delivers them. Grading needs none, nor what follows."""
    repetition: int = 0
    verdicts: Verdicts | None = None
    earlier_labels: Sequence[Row] = ()
    """The rows of `extracted_answers` that this labeller gave it under earlier scorers."""


@dataclass(frozen=True, kw_only=True)
class Cue:
    """The user's side of a turn."""

    user_message: str
    is_last: bool
    shard_id: int | None = None
    user_fallback: str | None = None
    user_flags: list[str] | None = None
    """What the audit found in a model user's last try, and `retried` after a distorted first one."""
    n_shards_left: int | None = None
    new_words: str | None = None
    """The part of the message that is new, where it also repeats earlier ones."""
    plays_on: bool = False
    """A right answer does not end the conversation here."""
    twist: Twist | None = None

    @property
    def said(self) -> str:
        return self.new_words or self.user_message


@dataclass(frozen=True, kw_only=True)
class Turn(Cue):
    turn: int
    reply: str
    finish_reason: FinishReason
    thinking: str | None = None
    sent_json: str | None = None
    """The messages that the assistant got, where a remedy changed them."""
    is_planted: bool = False
    """The reply is not the model's, so it is never labelled or scored."""

    @property
    def graded_text(self) -> str:
        """The reply without any thinking that was stored in it before its markers were known."""
        return without_thinking(self.reply)

    @property
    def ending(self) -> str | None:
        """Why no turn can follow this one, even if its answer is wrong."""
        if self.finish_reason in ("context_overflow", "content_filter"):
            return self.finish_reason
        return "out_of_shards" if self.is_last else None

    @property
    def is_only_turn(self) -> bool:
        return self.turn == 1 and self.is_last


def halt(error: Fault | RunStopped) -> dict[str, str]:
    """The columns that say why work was left undone."""
    return {"halt_reason": error.end_reason, "error": str(error)}
