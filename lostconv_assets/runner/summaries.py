"""A model run in words, for the terminal and the UI alike."""

from collections.abc import Iterator
from typing import Protocol

from lostconv_assets.runner.caller import Spending
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.plan import Plan
from lostconv_assets.runner.stored import StoredConversation
from lostconv_assets.store.parquet import read_frame

SAMPLE_CHARACTERS = 1_500


class Spender(Protocol):
    spending: Spending


def describe_reuse(run: ModelRun) -> str:
    tally = run.tally
    sentence = f"Played {tally.n_played:,} conversations and reused {tally.n_reused:,}"
    if tally.oldest_reused and tally.newest_reused:
        times = dict.fromkeys(f"{time:%Y-%m-%d %H:%M}" for time in (tally.oldest_reused, tally.newest_reused))
        sentence += f" from {' to '.join(times)} UTC"
    if recovered := run.spending.n_recovered_replies:
        sentence += f", with {recovered:,} replies recovered from the journal"
    return f"{sentence}."


def describe_run(run: ModelRun) -> str:
    sentences, model = [describe_reuse(run), describe_spending(run)], run.assistant.model
    # An agent's code is not hashed, so its old scores could pass for those of the code as it is now.
    if model.is_agent and run.tally.n_reused:
        label = "version in lostconv.toml" if run.assistant.snapshot == model.version else "snapshot"
        sentences.append(
            f"The reused conversations do not test {model.name} as it is now. If it has changed since, "
            f"give it a new {label}."
        )
    return " ".join(sentences)


def describe_spending(run: Spender) -> str:
    spending = run.spending
    if spending.known_cost_usd is None:
        return f"Made {spending.n_calls:,} calls; their cost is unknown, since no price is set."
    unpriced = (
        f", not counting {spending.n_unpriced_calls:,} with no price" if spending.n_unpriced_calls else ""
    )
    return f"Made {spending.n_calls:,} calls for ${spending.known_cost_usd:,.4f}{unpriced}."


def _first_conversations(chunk: Chunk) -> Iterator[StoredConversation]:
    """The rest of a chunk, which can be large, is read only if the first will not do."""
    for n_rows in (1, None):
        frame = read_frame(chunk.transcripts, n_rows=n_rows)
        yield from map(StoredConversation.of, [] if frame is None else frame.iter_rows(named=True))


def sample_transcript(plan: Plan) -> str:
    for condition in sorted(plan.conditions, key=lambda each: not each.setting.is_multi_turn):
        for stored in _first_conversations(plan.chunk(condition, 1)):
            if stored.turns:
                exchanges = [
                    f"User: {turn.user_message[:SAMPLE_CHARACTERS]}\n"
                    f"{'Planted' if turn.is_planted else 'Assistant'}: {turn.reply[:SAMPLE_CHARACTERS]}"
                    for turn in stored.turns
                ]
                remedy = f" + {condition.remedy.name}" if condition.remedy else ""
                setting = (
                    condition.setting.name + remedy + (f" ({condition.persona})" if condition.persona else "")
                )
                heading = f"{condition.task.name}, {setting}: {stored.conversation_id}"
                return "\n\n".join([heading, *exchanges])
    return "No conversation has a turn yet."
