"""Scores a log's answers with our scorer, and says how the conversation stands."""

from lostconv_assets.errors import Fault
from lostconv_assets.interchange.record import ATTEMPT, ENDINGS, Log, LoggedTurn
from lostconv_assets.llm.thinking import split_thinking, without_thinking
from lostconv_assets.records import FULL_MARKS, Instruction
from lostconv_assets.runner.verdicts import Verdicts
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.base import Task

UNFINISHED = {
    "not_evaluated": "The log does not hold the answer of every attempt.",
    "rescored": "The log stops, with shards left, at an answer that our scorer does not pass.",
    "cut_short": "The log stops with shards left, and gives no verdict.",
}


def logged_answer(log: Log, turn: LoggedTurn, task: Task) -> str | None:
    """The log's answer. Where it has none, or took it from the thinking, our rules read the reply."""
    if turn.evaluation is None:
        return None
    text = without_thinking(turn.reply)
    if turn.evaluation.holds_answer:
        answer = without_thinking(turn.evaluation.exact_answer or "")
        if text == turn.reply or (answer and _is_said_aloud(answer, turn, task)):
            return answer or None
    if not text.strip():
        return None
    reading = task.read(text)
    # The log's labeller saw the thinking too, so there its label does not hold.
    is_attempt = text == turn.reply or reading.label == ATTEMPT or log.is_single_turn or task.is_scripted
    return reading.answer if is_attempt else None


def _is_said_aloud(answer: str, turn: LoggedTurn, task: Task) -> bool:
    text, thoughts = split_thinking(turn.reply)
    if not any(answer.strip() in thought for thought in thoughts):
        return True
    return not {answer.strip(), task.read(answer).answer}.isdisjoint(task.candidates(text))


async def score_log(log: Log, instruction: Instruction, task: Task, verdicts: Verdicts) -> Row:
    attempts: list[Row] = []

    def result(end_reason: str, n_turns: int = len(log.turns)) -> Row:
        row = {"end_reason": end_reason, "n_turns": n_turns, "attempts": attempts}
        if end_reason in UNFINISHED:
            return row | {"status": "unfinished", "error": UNFINISHED[end_reason]}
        scores = [attempt["score"] for attempt in attempts if attempt["score"] is not None] or [0.0]
        return row | {"status": "completed", "score": scores[-1], "best_score": max(scores)}

    tried = [(number, turn) for number, turn in enumerate(log.turns, 1) if turn.label == ATTEMPT]
    for number, turn in tried:
        answer = logged_answer(log, turn, task)
        attempt: Row = {"turn": number, "answer": answer, "score": None}
        if task.scores_last_attempt_only and number != tried[-1][0]:
            attempts.append(attempt)  # the 0 that the authors log here is a placeholder
            continue
        if turn.evaluation is None:
            return result("not_evaluated")
        attempt |= {"score": 0.0, "logged_score": turn.evaluation.logged_score}
        if answer is not None:
            try:
                attempt |= (await verdicts.of(instruction, answer)).model_dump(include={"score", "basis"})
            except Fault as fault:
                halted = {"status": "failed", "end_reason": fault.end_reason, "error": str(fault)}
                return halted | {"n_turns": len(log.turns), "attempts": attempts}
        if not (attempt["score"] or turn.evaluation.holds_answer) and turn.evaluation.logged_score:
            return result("not_evaluated")  # the log passed an answer that we cannot find
        attempts.append(attempt)
        may_end = not turn.plays_on or number == len(log.turns)
        if attempt["score"] >= FULL_MARKS and may_end and not task.scores_last_attempt_only:
            return result("solved", number)
    return result(_end_reason(log, instruction, task))


def _end_reason(log: Log, instruction: Instruction, task: Task) -> str:
    """For a conversation that no right answer ends."""
    last = log.turns[-1]
    if last.finish_reason in ENDINGS:
        return last.finish_reason
    if not any(turn.evaluation for turn in log.turns):
        # Having made no attempt scores 0, but only where the log shows that none was made.
        is_shown = all(turn.label for turn in log.turns) or log.lostconv.condition_id is not None
        if log.logged_score or not is_shown:
            return "not_evaluated"
    revealed = {shard_id for turn in log.turns for shard_id in turn.shard_ids}
    if log.is_single_turn or len(revealed) >= len(task.playable_shards(instruction)):
        return "out_of_shards"
    if log.hit_turn_limit:
        return "turn_limit"
    if last.evaluation and (last.evaluation.is_correct or last.evaluation.logged_score == FULL_MARKS):
        return "rescored"
    return "cut_short" if log.logged_score is None else "log_ended"
