"""Grades a turn. Playing, regrading, importing and scoring all come here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lostconv_assets.calls import Models, Suspending
from lostconv_assets.dialogue import ATTEMPT, TOOL_USE, Conversation, Grade, Halt, LabelSource, Turn
from lostconv_assets.errors import Fault, RunStopped, Unreadable
from lostconv_assets.grading.conclusion import conclude
from lostconv_assets.grading.judge import ModelJudge
from lostconv_assets.grading.labeller import ask_labeller
from lostconv_assets.grading.rules import candidates_of, errors_as_faults, reading_of
from lostconv_assets.grading.scorer import Scorer
from lostconv_assets.records import Instruction, Mark, Reading
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.calling.base import CallingTask
from lostconv_assets.tasks.labels import label_without_answer
from lostconv_assets.tasks.plain.sentences import without_questions

AnyConversation = TypeVar("AnyConversation", bound=Conversation)

NO_ANSWER = Mark(score=0.0)
LEFT_OPEN = Grade()
"""The rules were not sure, and no model was asked, since the label could not change a score."""


@dataclass(frozen=True)
class Grader:
    """Labels and marks the replies to one instruction."""

    scorer: Scorer
    instruction: Instruction
    models: Models = Suspending()  # noqa: RUF009 (it has no state)
    has_labeller: bool = False
    """False labels by rule."""
    judge: tuple[str, str] | None = None
    """Its name and id. None marks by rule."""
    earlier_labels: Mapping[tuple[int, str], Sequence[Grade]] = field(default_factory=dict)
    """What this labeller made of each turn under earlier scorers, by the turn's key."""
    known_marks: Mapping[str, Mark] = field(default_factory=dict)
    """What this very scorer has given the conversation's answers."""
    language: str | None = None
    """The user's, unless it is English, which is all that the rules know."""

    @property
    def task(self) -> Task:
        return self.scorer.task

    async def settle(self, conversation: AnyConversation) -> AnyConversation:
        """With every grade that its conclusion rests on, or the reason why one could not be had."""
        while number := conclude(self.task, conversation).ungraded_turn:
            grade = await self.grade_turn(conversation.turns[:number], conversation.grades.get(number))
            conversation = replace(conversation, grades={**conversation.grades, number: grade})
        return conversation

    async def grade_turn(self, turns: Sequence[Turn], labelled: Grade | None = None) -> Grade:
        """The grade of the last of `turns`. Where only the last attempt counts, a second call marks it."""
        grade = labelled or await self.label(turns)
        if grade.label != ATTEMPT or (self.task.scores_last_attempt_only and not labelled):
            return grade
        try:
            mark = NO_ANSWER if grade.answer is None else await self.mark(grade.answer, turns[-1].turn)
        except (Fault, RunStopped) as error:
            return replace(grade, halt=Halt.of(error))
        return replace(grade, mark=mark)

    async def label(self, turns: Sequence[Turn], is_wanted: bool = False) -> Grade:
        """Unless it `is_wanted` for its own sake, a model gives it only where it can decide a score."""
        turn, can_decide = turns[-1], False
        if isinstance(self.task, CallingTask) and self.task.is_graded_by_calls(turn):
            return self._label_by_calls(self.task, turns)
        try:
            if not turn.graded_text.strip():
                return Grade("missing", "rule")
            reading = reading_of(self.task, self._text(turn))
            if self.language and turn.is_last and not (self.has_labeller or self.judge or reading.is_sure):
                can_decide = True
                return await self._label_last_in_a_language(turn, reading)
            if grade := self._label_for_free(turn, reading):
                return grade
            if not is_wanted:
                can_decide = True  # also if finding that out fails
                if not await self._can_decide(turn):
                    return LEFT_OPEN
            return await self._label_by_model(turns)
        except (Fault, RunStopped) as error:
            return Grade(blocks_score=can_decide or await self._may_decide(turn), halt=Halt.of(error))

    async def label_left_open(self, turns: Sequence[Turn]) -> Grade:
        """For a wanted label that `label` left to the model. The rules need not read that reply again."""
        turn = turns[-1]
        if self.earlier_labels.get(turn.key):
            return await self.label(turns, is_wanted=True)
        try:
            return await self._label_by_model(turns)
        except (Fault, RunStopped) as error:
            return Grade(blocks_score=await self._may_decide(turn), halt=Halt.of(error))

    async def mark(self, answer: str, turn: int) -> Mark:
        judge = ModelJudge(*self.judge, self.models, turn) if self.judge else None
        if known := self.known_marks.get(answer):
            return known
        readings = self.task.readings(answer) if self.language else [answer]
        marks = [await self.scorer.mark(self.instruction, each, judge) for each in readings]
        return max(marks, key=lambda mark: mark.score)

    def _text(self, turn: Turn) -> str:
        text = turn.graded_text
        return self.task.in_english_notation(self.instruction, text) if self.language else text

    async def _label_by_model(self, turns: Sequence[Turn]) -> Grade:
        turn = turns[-1]
        shown = [*turns[:-1], replace(turn, reply=self._text(turn))] if self.language else turns
        if asked := await ask_labeller(self.task, shown, self.models):
            return self._labelled(turn, asked, "model")
        return self._labelled(turn, reading_of(self.task, self._text(turn)), "fallback")

    async def _label_last_in_a_language(self, turn: Turn, reading: Reading) -> Grade:
        """No turn is left to mend a misreading, so one that could cost a right answer is a fault."""
        if reading.label != ATTEMPT:  # "Kann ich sonst noch helfen?" withholds nothing
            stated = reading_of(self.task, without_questions(self._text(turn)))
            reading = stated if stated.label == ATTEMPT else reading
        grade = self._labelled(turn, reading, "rule")
        is_right = grade.answer is not None and (await self.mark(grade.answer, turn.turn)).is_full
        if not is_right and await self._has_right_candidate(turn):
            raise Unreadable(
                f"A reply in {self.language} holds the right answer, and the rules cannot tell whether it "
                "gives it as its own. Repeat the run with --labeller MODEL, which grades the stored replies "
                "again."
            )
        return grade

    def _label_by_calls(self, task: CallingTask, turns: Sequence[Turn]) -> Grade:
        """Calls leave a labeller nothing to choose, and calls written as text are none."""
        turn = turns[-1]
        try:
            with errors_as_faults(task):
                answer = task.answer_in_calls(self.instruction, turns)
        except Fault as error:
            return Grade(blocks_score=True, halt=Halt.of(error))
        if answer is not None or (turn.is_only_turn and turn.graded_text.strip()):
            return Grade(ATTEMPT, "rule", answer)
        return Grade(TOOL_USE if turn.tool_calls else label_without_answer(turn.graded_text), "rule")

    async def _can_decide(self, turn: Turn) -> bool:
        """Whether its label can change a score. Mostly, a reply with no right candidate cannot."""
        return self.task.has_partial_credit or turn.plays_on or await self._has_right_candidate(turn)

    async def _has_right_candidate(self, turn: Turn) -> bool:
        # From the end, where a final answer usually stands.
        for candidate in reversed(candidates_of(self.task, self._text(turn))):
            if (await self.mark(candidate, turn.turn)).is_full:
                return True
        return False

    async def _may_decide(self, turn: Turn) -> bool:
        try:
            return await self._can_decide(turn)
        except (Fault, RunStopped):
            return True

    def _label_for_free(self, turn: Turn, reading: Reading) -> Grade | None:
        """By rule, or by an earlier label that still holds. None where the model labeller must be asked."""
        if reading.is_sure or not self.has_labeller:
            return self._labelled(turn, reading, "rule")
        earlier_labels = self.earlier_labels.get(turn.key, ()) if self.earlier_labels else ()
        candidates = candidates_of(self.task, self._text(turn)) if turn.is_only_turn or earlier_labels else []
        if turn.is_only_turn and len(candidates) <= 1:
            return self._labelled(turn, reading, "rule")
        for earlier in earlier_labels:
            if earlier.label_source == "fallback":
                return self._labelled(turn, reading, "fallback")
            if earlier.label != ATTEMPT or earlier.answer in candidates:
                return earlier
            if not candidates or (earlier.answer and len(candidates) == 1):  # there is nothing to choose
                return replace(earlier, answer=reading.answer)
        return None

    def _labelled(self, turn: Turn, reading: Reading, source: LabelSource) -> Grade:
        label = ATTEMPT if turn.is_only_turn or self.task.is_scripted else reading.label
        return Grade(label, source, reading.answer if label == ATTEMPT else None)
