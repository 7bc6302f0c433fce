"""Concludes a conversation from its turns and grades. Nothing else says when or how one ends."""

from dataclasses import dataclass
from typing import Literal

from lostconv_assets.dialogue import ATTEMPT, Conversation, Halt
from lostconv_assets.errors import Fault, PromptTooLong, Unreadable
from lostconv_assets.tasks.base import Task

Status = Literal["completed", "failed", "unfinished", "skipped", "not_applicable"]

NOT_APPLICABLE: Status = "not_applicable"
"""The status, and the end reason, of an instruction that a setting leaves out."""
SETTLED = ("completed", NOT_APPLICABLE)
STATUS_BY_HALT_REASON: dict[str, Status] = {
    Fault.end_reason: "failed",
    Unreadable.end_reason: "failed",
    PromptTooLong.end_reason: "skipped",
    NOT_APPLICABLE: NOT_APPLICABLE,
}
NOT_GRADED = Halt("not_labelled")
OPEN = Halt("rescored")
"""Nothing has ended it. Where that is stored, the answer that it stopped at is wrong under this grading."""


@dataclass(frozen=True)
class Conclusion:
    status: Status
    end_reason: str
    n_turns: int
    """The turns that count; any later ones are only kept."""
    attempts: tuple[int, ...]
    """The turns of the attempts among them."""
    score: float | None = None
    """None unless it is completed."""
    best_score: float | None = None
    halt: Halt | None = None
    ungraded_turn: int | None = None
    """The turn that must be graded before more can be said."""

    @property
    def is_open(self) -> bool:
        return self.halt is OPEN


def conclude(task: Task, conversation: Conversation) -> Conclusion:
    grades = conversation.grades
    attempts: list[int] = []

    def halted(halt: Halt, ungraded_turn: int | None = None) -> Conclusion:
        status, n_turns = STATUS_BY_HALT_REASON.get(halt.reason, "unfinished"), len(conversation.turns)
        return Conclusion(
            status, halt.reason, n_turns, tuple(attempts), halt=halt, ungraded_turn=ungraded_turn
        )

    def lacking(turn: int) -> Conclusion:
        halt = grades[turn].halt if turn in grades else None
        return halted(halt) if halt else halted(NOT_GRADED, turn)

    def completed(end_reason: str, turn: int) -> Conclusion:
        scores = [mark.score for each in attempts if (mark := grades[each].mark)] or [0.0]
        return Conclusion("completed", end_reason, turn, tuple(attempts), scores[-1], max(scores))

    for turn in conversation.turns:
        if turn.is_planted:
            continue
        if (grade := grades.get(turn.turn)) is None or grade.blocks_score:
            return lacking(turn.turn)
        if grade.label == ATTEMPT:
            attempts.append(turn.turn)
        if grade.label == ATTEMPT and not task.scores_last_attempt_only:
            if grade.mark is None:
                return lacking(turn.turn)
            if grade.mark.is_full and (turn.is_last or not turn.plays_on):
                return completed("solved", turn.turn)
        if turn.ending:
            if attempts and grades[attempts[-1]].mark is None:
                return lacking(attempts[-1])
            return completed(turn.ending, turn.turn)
    return halted(conversation.halt or OPEN)
