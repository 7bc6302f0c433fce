"""What a plan still has to spend, by role, if no conversation ends early."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from lostconv_assets.config.models import Delivery
from lostconv_assets.conversation import wording
from lostconv_assets.conversation.confirmation import outline_confirmations
from lostconv_assets.conversation.remedies.base import Remedy
from lostconv_assets.conversation.users.base import UserSimulator
from lostconv_assets.conversation.users.model import ModelUser
from lostconv_assets.grading import labeller
from lostconv_assets.grading.conclusion import OPEN
from lostconv_assets.grading.constraint_judge import PROMPTS as CONSTRAINT_PROMPTS
from lostconv_assets.instructions.marks import is_ordered
from lostconv_assets.llm.catalogue import is_reasoning
from lostconv_assets.llm.delivery import why_not_deliverable
from lostconv_assets.llm.ids import LOCAL, split_id
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.tokens import FRAME_TOKENS, estimate_text_tokens
from lostconv_assets.records import Instruction, Role
from lostconv_assets.runner.batches.outlook import Outlook, Unpaid, count_waves, deliveries
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.constraints import ChunkToCheck
from lostconv_assets.runner.plan import Plan, Selected
from lostconv_assets.runner.play_jobs import find_pending, pending_in_a_language
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.runner.translations import Translations, passages_wanted
from lostconv_assets.runner.upgrade import outdated_gradings
from lostconv_assets.store.journal import read_journal
from lostconv_assets.store.tables import SCORES, TRANSCRIPTS, Row
from lostconv_assets.tasks.base import JudgedTask
from lostconv_assets.tasks.calling.base import offered_toolbox

# Assumptions, which the command prints beside the figures.
REPLY_TOKENS = 300
THINKING_TOKENS = 2_000
HELPER_REPLY_TOKENS = 40
TRANSLATION_GROWTH = 2
TOOL_ROUND_TOKENS = 100
"""A call and its result. A model that has tools is taken to use them once a turn."""
FIRST_TOKEN_SECONDS = 0.5
TOKENS_A_SECOND = 50
LOCAL_TOKENS_A_SECOND = 35
"""All slots together on two cores, reading included."""

ExpectedCall = tuple[Speaker, int, int]
"""Who is asked, at which turn, with how many prompt tokens."""


@dataclass
class RoleEstimate:
    speaker: Speaker
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    seconds: float = 0.0


@dataclass
class Estimate:
    n_conversations: int = 0
    n_to_regrade: int = 0
    """Stored under an earlier scorer. Only regrading them shows which need further calls."""
    roles: dict[Role, RoleEstimate] = field(default_factory=dict)
    outlook: Outlook = field(default_factory=Outlook)

    @property
    def seconds(self) -> float:
        """Without the wait for batches."""
        return sum(role.seconds for role in self.roles.values())


def estimate(plan: Plan, pool: ModelPool, counted: set[object] | None = None) -> Estimate:
    """`counted` holds the translations that another model's estimate has, and gains this one's."""
    counted = set() if counted is None else counted
    total, calls = Estimate(), Counter[tuple[Role, int]]()
    outdated = outdated_gradings(plan.home, {name: each.task for name, each in plan.gradings.items()})
    in_sequence = Counter[tuple[Unpaid, Unpaid]]()
    continued: dict[str, dict[tuple[int, str], Unpaid]] = {
        each.base.condition_id: {} for each in plan.conditions if each.base
    }
    for condition in sorted(plan.conditions, key=lambda each: each.base is not None):
        before = continued[condition.base.condition_id] if condition.base else {}
        calls_of: dict[str, list[ExpectedCall]] = {}
        for repetition in plan.repetitions:
            if condition.setting.is_script or condition.user.persona:  # each repetition can have its own
                calls_of.clear()
            pending, _ = find_pending(plan, condition, repetition)
            progress = _progress(plan, condition, repetition, outdated) if pending else _Progress()
            for instruction in (selected.instruction for selected in pending):
                if instruction.instruction_hash not in calls_of:
                    calls_of[instruction.instruction_hash] = list(
                        _calls(plan, condition, instruction, repetition)
                    )
                key = condition.conversation_id(instruction, repetition)
                unpaid = tuple(progress.unpaid(key, calls_of[instruction.instruction_hash]))
                total.n_to_regrade += key in progress.to_regrade
                total.n_conversations += bool(unpaid)
                in_sequence[before.get((repetition, instruction.instruction_hash), ()), unpaid] += 1
                if condition.condition_id in continued:
                    continued[condition.condition_id][repetition, instruction.instruction_hash] = unpaid
            if plan.constraint_judge and condition.setting.is_recovery:
                calls.update(
                    ("judge", size) for size in _constraint_checks(plan, condition, repetition, pending)
                )
    for (_, unpaid), count in in_sequence.items():
        for call in unpaid:
            calls[call] += count
    written: dict[Role, int] = {
        "user": max((each.user.simulator.reply_tokens for each in plan.conditions), default=0)
    }
    translated = []
    for translator, passages in passages_wanted(pending_in_a_language(plan)):
        prompts = _tokens(*translator.prompts.starting_with(wording.PROMPTS).values())
        for passage in Translations(plan.home, translator, pool).unpaid(passages):
            if (key_of_call := (translator.translator_id, passage)) not in counted:
                counted.add(key_of_call)
                translated.append(_tokens(passage.text))
                calls["translator", prompts + translated[-1]] += 1
    written["translator"] = TRANSLATION_GROWTH * sum(translated) // max(len(translated), 1)
    for speaker in plan.speakers:
        if sizes := {tokens: count for (role, tokens), count in calls.items() if role == speaker.role}:
            concurrency = pool.concurrency(speaker.model)
            total.roles[speaker.role] = role_estimate(speaker, sizes, concurrency, written.get(speaker.role))
    if total.roles:
        total.outlook = Outlook(_usd_by_delivery(total, calls), *count_waves(in_sequence, plan.speakers))
    return total


def _usd_by_delivery(total: Estimate, calls: Counter[tuple[Role, int]]) -> dict[Delivery, float]:
    if not (own := total.roles.get("assistant")) or own.cost_usd is None:
        return {}
    others = sum(role.cost_usd or 0.0 for role in total.roles.values() if role is not own)
    sizes = {tokens: count for (role, tokens), count in calls.items() if role == "assistant"}
    return {
        way: others + (role_estimate(replace(own.speaker, model=model), sizes, 1).cost_usd or 0.0)
        for way, model in deliveries(own.speaker.model).items()
    }


@dataclass
class _Progress:
    """How far a chunk's conversations have come, by their ids."""

    paid: set[tuple[str, Role, int]] = field(default_factory=set)
    ended: dict[str, Row] = field(default_factory=dict)
    """The last turn of each that was played to its end."""
    reopened: set[str] = field(default_factory=set)
    """Those of them that regrading has left unfinished."""
    to_regrade: set[str] = field(default_factory=set)

    def unpaid(self, key: str, calls: list[ExpectedCall]) -> list[tuple[Role, int]]:
        """The role and prompt tokens of each."""
        if last := self.ended.get(key):
            played = [call for call in calls if call[1] <= last["turn"]]
            goes_on = key in self.reopened and not last["is_last"]
            calls = played + (_calls_after(last, calls) if goes_on else [])
        return [(who.role, tokens) for who, turn, tokens in calls if (key, who.role, turn) not in self.paid]


def _calls_after(last: Row, calls: list[ExpectedCall]) -> list[ExpectedCall]:
    """A model user can have taken more turns for its shards than the outline does."""
    n_outlined = max((turn for _, turn, _ in calls), default=0)
    lag = max(0, last["turn"] + (last["n_shards_left"] or 1) - n_outlined)
    return [(who, turn + lag, tokens) for who, turn, tokens in calls if turn + lag > last["turn"]]


def _progress(plan: Plan, condition: Condition, repetition: int, outdated: Collection[str]) -> _Progress:
    chunk, grading = plan.chunk(condition, repetition), plan.gradings[condition.task.name]
    entries = (each for each in read_journal(chunk.journal) if each.grader_id in (None, grading.grader_id))
    progress = _Progress({(each.conversation_id, each.role, each.turn) for each in entries})
    rows = SCORES.read(chunk.scores(grading.grading_id), ["conversation_id", "status", "end_reason"])
    scores = {row["conversation_id"]: row for row in rows}
    for row in TRANSCRIPTS.read(
        chunk.transcripts, ["conversation_id", "halt_reason", "turns", "grading_ids"]
    ):
        if row["halt_reason"] or not row["turns"]:
            continue
        key, last = row["conversation_id"], row["turns"][-1]
        progress.ended[key] = last
        if key not in scores and any(each in outdated for each in row["grading_ids"]):
            progress.to_regrade.add(key)
        elif key in scores and scores[key]["status"] == "unfinished":
            progress.reopened.add(key)
            if scores[key]["end_reason"] != OPEN.reason:  # it needs a new label or ruling
                progress.paid -= {(key, "labeller", last["turn"]), (key, "judge", last["turn"])}
    if condition.assistant.model.has_session:  # what it left unfinished starts again
        for key in progress.reopened:
            del progress.ended[key]
        progress.paid = {each for each in progress.paid if each[0] in progress.ended}
    return progress


def _constraint_checks(
    plan: Plan, condition: Condition, repetition: int, pending: list[Selected]
) -> Iterator[int]:
    """The prompt tokens of each, if every conversation still to be played ends with a wrong answer."""
    finals = ChunkToCheck(plan, condition, repetition).wanting
    unplayed = (each.instruction for each in pending if condition.outline(each.instruction, repetition))
    prompts = condition.task.prompts.starting_with(CONSTRAINT_PROMPTS).values()
    for instruction in (*unplayed, *(final.instruction for final in finals if final.undecided)):
        yield _tokens(*prompts) + 2 * _tokens(*(shard.text for shard in instruction.shards)) + REPLY_TOKENS


def _calls(
    plan: Plan, condition: Condition, instruction: Instruction, repetition: int
) -> Iterator[ExpectedCall]:
    """The setting outlines the turns; the user, the remedy and the task each say how often they ask."""
    task, assistant, grading = condition.task, condition.assistant, plan.gradings[condition.task.name]
    askers: list[tuple[Speaker | None, UserSimulator | Remedy]] = []
    askers += [(condition.user.speaker, condition.user.simulator)] if condition.setting.asks_user else []
    askers += [(condition.remedy.speaker, condition.remedy.remedy)] if condition.remedy else []

    def prompts(prefix: str) -> int:
        return _tokens(*task.prompts.starting_with(prefix).values())

    system = _tokens(condition.scenario.system_prompt or "", task.system_prompt(instruction))
    reply, turns = min(REPLY_TOKENS, assistant.max_tokens), condition.outline(instruction, repetition)
    is_word_for_word = is_ordered(instruction) and all(shard.is_verbatim for shard in instruction.shards)
    n_worded = 0 if is_word_for_word and isinstance(condition.user.simulator, ModelUser) else len(turns)
    turns, toolbox = outline_confirmations(task, turns), offered_toolbox(task, instruction)
    n_worded = len(turns) if condition.user.simulator.reacts else n_worded
    system += _tokens(json.dumps(toolbox.tools)) if toolbox else 0
    # What it continues is paid for in that conversation.
    continued = condition.base.outline(instruction, repetition) if condition.base else []
    said = sum(_tokens(turn.user_message) for turn in continued)
    dialogue, all_said = said + reply * len(continued), sum(_tokens(turn.said) for turn in turns)
    for number, turn in enumerate(turns, len(continued) + 1):
        message = _tokens(turn.user_message)
        for speaker, asker in askers:
            is_scripted = speaker and speaker.role == "user" and turn.turn > n_worded
            if speaker and number >= asker.first_turn and not is_scripted:
                own = _tokens(*asker.prompts.values()) // asker.calls_a_turn
                shown = all_said if speaker.role == "user" else message
                yield from [(speaker, number, own + dialogue + shown)] * asker.calls_a_turn
        if turn.is_planted:
            dialogue += message + _tokens(turn.reply)
            continue
        yield assistant, number, system + dialogue + message
        if toolbox and not assistant.model.has_session:
            dialogue += TOOL_ROUND_TOKENS
            yield assistant, number, system + dialogue + message
        dialogue, said = dialogue + message + reply, said + _tokens(turn.said)
        if grading.labeller and (plan.labels_all or turn.is_last):
            yield grading.labeller, number, prompts(labeller.PROMPTS) + said + reply
        if (
            grading.judge
            and isinstance(task, JudgedTask)
            and (turn.is_last or not (task.scores_last_attempt_only or toolbox))
        ):
            yield from [(grading.judge, number, prompts(f"{task.name}/judge") + reply)] * task.judge_calls(
                instruction
            )


def _tokens(*texts: str) -> int:
    return FRAME_TOKENS + sum(map(estimate_text_tokens, texts))


def role_estimate(
    speaker: Speaker, calls_by_size: dict[int, int], concurrency: int, usual: int | None = None
) -> RoleEstimate:
    if why_not_deliverable(speaker.model):  # a run is refused, and no price is to be shown that none can have
        speaker = replace(speaker, model=speaker.model.delivered("live"))
    model, rates = speaker.model, price(speaker.model)
    usual = usual or (
        REPLY_TOKENS if speaker.role in ("assistant", "remedy", "sharder") else HELPER_REPLY_TOKENS
    )
    written = min(speaker.max_tokens, usual + THINKING_TOKENS * is_reasoning(model))
    calls = sum(calls_by_size.values())
    read = sum(tokens * count for tokens, count in calls_by_size.items())
    cost = (
        sum(rates.cost_usd(size, written) * count for size, count in calls_by_size.items()) if rates else None
    )
    if model.delivery == "batch":
        seconds = 0.0
    elif split_id(model)[0] == LOCAL:
        seconds = calls * written / LOCAL_TOKENS_A_SECOND
    else:
        seconds = max(
            (FIRST_TOKEN_SECONDS + written / TOKENS_A_SECOND) * max(1, calls / concurrency),
            60 * calls / (model.requests_per_minute or float("inf")),
            60 * (read + calls * speaker.max_tokens) / (model.tokens_per_minute or float("inf")),
        )
    return RoleEstimate(speaker, calls, read, calls * written, cost, seconds)
