"""A conversation as a value: its turns, and the grade of each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Literal, Self

from lostconv_assets.errors import Fault, RunStopped
from lostconv_assets.hashing import content_hash
from lostconv_assets.llm.thinking import without_thinking
from lostconv_assets.records import FinishReason, Mark, Message, as_history
from lostconv_assets.tool_use import ToolCall, calls_in, sendable

Twist = Literal["vague_opening", "late_goal", "wrong_value", "correction", "wrong_answer"]
LabelSource = Literal["rule", "model", "fallback", "logged"]
ATTEMPT = "answer_attempt"
TOOL_USE = "tool_use"
"""The label of a turn that makes calls and is not scored on its own."""
TurnEnd = FinishReason | Literal["tool_limit", "session_lost"]
Move = Literal["opening", "volunteered", "answered", "vague", "held_back", "at_limit", "confirmed"]


@dataclass(frozen=True)
class Intent:
    """The private side of a turn of a user whose intent is forming. No other model is ever shown it."""

    move: Move
    about_shard_id: int
    n_facts: int
    unformed_shard_ids: list[int]
    """Those that started unformed."""
    turn_limit: int
    asked_shard_ids: list[int] = field(default_factory=list)
    """Those that the turn's reply asks about. This and the rest are the user's reaction to that reply."""
    n_unfounded_claims: int = 0
    """Facts that the user's model took to be asked about, though the reply has no such question."""
    simulated_note: str | None = None
    simulated_satisfaction: float | None = None
    """From 0 to 1. None, like the note, where the reaction could not be read."""

    @property
    def gives_a_fact(self) -> bool:
        return self.move not in ("vague", "held_back", "confirmed")


@dataclass(frozen=True, kw_only=True)
class UserTurn:
    """The user's side of a turn."""

    user_message: str
    is_last: bool
    shard_id: int | None = None
    user_fallback: str | None = None
    """Why the shard's own words were sent in place of the user's."""
    user_flags: list[str] | None = None
    """What the audit found in a model user's last try, and `retried` after a distorted first one."""
    n_shards_left: int | None = None
    new_words: str | None = None
    """The part of the message that is new, where it also repeats earlier ones."""
    plays_on: bool = False
    """A right answer does not end the conversation here."""
    twist: Twist | None = None
    intent: Intent | None = None

    @property
    def said(self) -> str:
        return self.new_words or self.user_message


@dataclass(frozen=True, kw_only=True)
class Turn(UserTurn):
    """A message of the user's, and the reply to it."""

    turn: int
    """From 1."""
    reply: str
    finish_reason: TurnEnd = "stop"
    thinking: str | None = None
    sent_json: str | None = None
    """The messages that the assistant got, where a remedy changed them."""
    is_planted: bool = False
    """The reply is not the model's, so it is never labelled or scored."""
    steps_json: str | None = None
    """The messages with calls and results that came before the reply. None where it was offered no tool."""
    awaits_confirmation: bool = False
    """The user has given every shard, and will next tell the assistant to go ahead."""

    @cached_property
    def steps(self) -> list[Message]:
        return json.loads(self.steps_json) if self.steps_json else []

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        return calls_in(self.steps)

    @property
    def spoken(self) -> str:
        """All that the assistant said to the user, between its calls too."""
        between = [step["content"] for step in self.steps if step["role"] == "assistant"]
        return "\n\n".join(filter(None, [*between, self.reply]))

    @cached_property
    def graded_text(self) -> str:
        """The reply without any thinking that was stored in it before its markers were known."""
        return without_thinking(self.reply)

    @cached_property
    def key(self) -> tuple[int, str]:
        """A stored label holds only for the turn and the text that it was given to."""
        calls = "" if self.steps_json is None else self.steps_json + self.finish_reason
        return self.turn, content_hash(self.graded_text + calls)

    @property
    def ending(self) -> str | None:
        """Why no turn can follow this one, even if its answer is wrong."""
        if self.finish_reason in ("context_overflow", "content_filter", "tool_limit", "session_lost"):
            return self.finish_reason
        return "out_of_shards" if self.is_last else None

    @property
    def is_only_turn(self) -> bool:
        return self.turn == 1 and self.is_last

    def row(self) -> dict[str, object]:
        """All but its `TOOL_FIELDS` and its intent."""
        return {name: getattr(self, name) for name in _TURN_FIELDS}


TOOL_FIELDS = ("steps_json", "awaits_confirmation")
_TURN_FIELDS = [each.name for each in fields(Turn) if each.name not in (*TOOL_FIELDS, "intent")]


@dataclass(frozen=True)
class Halt:
    """Why work was left undone."""

    reason: str
    error: str | None = None

    @classmethod
    def of(cls, error: Fault | RunStopped) -> Self:
        return cls(error.end_reason, str(error))


@dataclass(frozen=True)
class Grade:
    """What is known of one reply."""

    label: str | None = None
    """None where no model was asked for it, or none could give it."""
    label_source: LabelSource | None = None
    answer: str | None = None
    """Only an attempt has one."""
    mark: Mark | None = None
    blocks_score: bool = False
    """What it lacks could change the conversation's score."""
    halt: Halt | None = None
    """Why its label or its mark could not be had."""
    logged_score: float | None = None
    """What an imported log gave it."""


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """Turns, and their grades under one grading."""

    turns: tuple[Turn, ...] = ()
    grades: Mapping[int, Grade] = field(default_factory=dict)
    """By turn."""
    halt: Halt | None = None
    """Why it was left before its end."""

    def continued(self) -> Self:
        """Its turns, as the start of a conversation that goes on after them."""
        return replace(self, turns=tuple(replace(turn, is_last=False) for turn in self.turns))

    @property
    def messages(self) -> list[Message]:
        """The dialogue as the assistant is shown it."""
        messages: list[Message] = []
        for turn in self.turns:
            messages.append({"role": "user", "content": turn.user_message})
            messages += [*map(sendable, turn.steps), as_history(turn.reply)]
        return messages
