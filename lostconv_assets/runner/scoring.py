"""Scores each conversation's attempts, and says where and how it ends. It never calls the assistant."""

from functools import cached_property
from pathlib import Path

from lostconv_assets.errors import Fault, PromptTooLong, RunStopped, Unreadable
from lostconv_assets.records import FULL_MARKS
from lostconv_assets.runner.derived import Derivation, rows_by_conversation
from lostconv_assets.runner.earlier import earlier_scores
from lostconv_assets.runner.scene import NOT_APPLICABLE, Scene, Turn, halt
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, SCORES, Row

STATUS_BY_HALT_REASON = {
    Fault.end_reason: "failed",
    Unreadable.end_reason: "failed",
    PromptTooLong.end_reason: "skipped",
    NOT_APPLICABLE: NOT_APPLICABLE,
}
SETTLED = ("completed", NOT_APPLICABLE)
NOT_LABELLED_YET: Row = {"halt_reason": "not_labelled", "error": None, "blocks_score": True}


class Scorer(Derivation):
    table = SCORES

    @property
    def source(self) -> Path:
        return self.chunk.extracted_answers(self.grading.grading_id)

    @property
    def target(self) -> Path:
        return self.chunk.scores(self.grading.grading_id)

    def is_settled(self) -> bool:
        return all(row["status"] in SETTLED for row in self.table.read(self.target, ["status"]))

    async def derive(self, scene: Scene, transcript: Row, stored: list[Row]) -> list[Row]:
        attempts: list[Row] = []
        try:
            ending = await self._follow(scene, transcript, stored, attempts)
        except (Fault, RunStopped) as error:
            ending = _halted(halt(error))
        keys = {"conversation_id": transcript["conversation_id"], "grading_id": self.grading.grading_id}
        return [keys | {"n_turns": len(transcript["turns"]), "attempts": attempts} | ending]

    async def _follow(self, scene: Scene, transcript: Row, stored: list[Row], attempts: list[Row]) -> Row:
        """Add to `attempts` up to the turn where the conversation ends under this grading."""
        extractions = {row["turn"]: row for row in self._extractions.get(transcript["conversation_id"], [])}
        turns = [Turn(**turn) for turn in transcript["turns"]]
        scored = [*self._earlier_scores.get(transcript["conversation_id"], []), *stored]
        attempted = (each for row in scored for each in row["attempts"] if each["score"] is not None)
        known = {(each["turn"], each["answer"]): each for each in attempted}

        async def score(attempt: Row) -> None:
            attempt |= known.get((attempt["turn"], attempt["answer"]), {})
            if attempt["answer"] is None:
                attempt["score"] = 0.0
            elif attempt["score"] is None:
                attempt |= vars(
                    await self.grading.score(scene, turns[attempt["turn"] - 1], attempt["answer"])
                )

        for turn in (each for each in turns if not each.is_planted):
            extraction = extractions.get(turn.turn, NOT_LABELLED_YET)
            if extraction["blocks_score"]:
                return _halted(extraction)
            if extraction["label"] == "answer_attempt":
                attempts.append(
                    {"turn": turn.turn, "answer": extraction["answer"], "score": None, "basis": None}
                )
                if not scene.task.scores_last_attempt_only:
                    await score(attempts[-1])
                    if attempts[-1]["score"] >= FULL_MARKS and (turn.is_last or not turn.plays_on):
                        return _completed("solved", turn, attempts)
            if turn.ending:
                if attempts:
                    await score(attempts[-1])
                return _completed(turn.ending, turn, attempts)
        # With no halt, the answer that it stopped at is wrong under this grading.
        return _halted(transcript)

    @cached_property
    def _earlier_scores(self) -> dict[str, list[Row]]:
        return earlier_scores(self.chunk, self.grading)

    @cached_property
    def _extractions(self) -> dict[str, list[Row]]:
        return rows_by_conversation(EXTRACTED_ANSWERS.read(self.source))


def _completed(end_reason: str, last: Turn, attempts: list[Row]) -> Row:
    scores = [attempt["score"] for attempt in attempts if attempt["score"] is not None] or [0.0]
    ending = {"status": "completed", "end_reason": end_reason, "n_turns": last.turn}
    return ending | {"score": scores[-1], "best_score": max(scores)}


def _halted(cause: Row) -> Row:
    end_reason = cause["halt_reason"] or "rescored"
    status = STATUS_BY_HALT_REASON.get(end_reason, "unfinished")
    return {"status": status, "end_reason": end_reason, "error": cause["error"]}
