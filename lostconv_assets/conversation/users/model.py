"""A user played by a model, which is checked at every turn."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from lostconv_assets.calls import Call, question
from lostconv_assets.conversation.context import Context
from lostconv_assets.conversation.users.audit import Audit, audit, audit_as_plain_english
from lostconv_assets.conversation.users.base import (
    UserSimulator,
    in_own_words,
    shards_on_offer,
    word_for_word,
)
from lostconv_assets.dialogue import Turn, UserTurn
from lostconv_assets.hashing import content_hash
from lostconv_assets.instructions.marks import is_ordered
from lostconv_assets.json_reply import find_object
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Message, Reply, Shard

Auditor = Callable[[Context, Sequence[Turn], str, Shard | None], Audit]
MOST_FAULTS_TOLD = 5
_ENCODER = json.JSONEncoder(ensure_ascii=False)
SLIPS = {
    "cut_off": "it is too long, and was cut off",
    "broken_json": "it is not the JSON object that was asked for",
    "out_of_order": "that shard must wait",
    "unknown_shard": "there is no such shard",
    "stalled": "your last message gave no new shard, so this one must",
}


class ModelUser(UserSimulator):
    """Picks the shard that fits the dialogue best and words it, or reveals none."""

    name = "model"
    first_turn = 2
    calls_a_turn = 1
    keeps_own_words = False
    """If so, it may repeat itself, and is asked again after a slip: a shard's words would undo a persona."""

    def __init__(self, prompts: Prompts) -> None:
        self.prompts = prompts.starting_with("simulation/user")
        self._render, self._system_prompt = prompts.render, prompts.render("simulation/user")

    def user_id(self, speaker_id: str | None) -> str:
        return content_hash([speaker_id, self.prompts])

    async def next_turn(self, context: Context, turns: Sequence[Turn]) -> UserTurn:
        on_offer = shards_on_offer(context, turns)
        # With neither the order nor the words to choose, there is nothing to pay a model for.
        if not turns or (is_ordered(context.instruction) and on_offer[0].is_verbatim):
            return word_for_word(context, turns)
        hidden_ids = ", ".join(str(shard.shard_id) for shard in on_offer)
        messages = question(self._system_prompt, self._request(context, turns, hidden_ids))
        number = len(turns) + 1
        reply = await context.models.ask(Call("user", messages, number))

        def retry(faults: Sequence[str]) -> Call:
            told = "; ".join(faults[:MOST_FAULTS_TOLD])
            note = self._render("simulation/user_retry", faults=told, hidden_ids=hidden_ids)
            exchange: list[Message] = [
                {"role": "assistant", "content": reply.text},
                {"role": "user", "content": note},
            ]
            return Call("user", [*messages, *exchange], number, 2)

        judge: Auditor = self._audit
        said, faults = self._checked(context, turns, reply, judge)
        # Earlier releases asked again after every difference. What they paid for must come back as it was.
        earlier = self._checked(context, turns, reply, _strict_audit)[1]
        if earlier and earlier != faults and context.models.has_reply(retry(earlier)):
            judge, faults = _strict_audit, earlier
        if not faults:
            return said
        said, _ = self._checked(context, turns, await context.models.ask(retry(faults)), judge)
        return replace(said, user_flags=[*(said.user_flags or []), "retried"])

    def _request(self, context: Context, turns: Sequence[Turn], hidden_ids: str) -> str:
        # What changes comes last, so that each request extends the one before it in a prefix cache.
        return self._render(
            "simulation/user_turn",
            shards=shard_lines(list(map(context.worded, context.shards))),
            dialogue=dialogue_lines(turns),
            hidden_ids=hidden_ids,
        )

    def _checked(
        self, context: Context, turns: Sequence[Turn], reply: Reply, judge: Auditor
    ) -> tuple[UserTurn, list[str]]:
        """The model's message, or a shard's own words in its place; and the faults to ask again about."""

        def replaced(fallback: str, *flags: str, shard: Shard | None = None) -> tuple[UserTurn, list[str]]:
            said = replace(
                word_for_word(context, turns, shard), user_fallback=fallback, user_flags=list(flags)
            )
            return said, [SLIPS[fallback]] if self.keeps_own_words and fallback in SLIPS else []

        if reply.finish_reason in ("context_overflow", "content_filter"):
            return replaced(reply.finish_reason)
        said = find_object(reply.text, "shard_id") or {}
        if not said and (reply.finish_reason == "length" or not reply.text.strip()):
            return replaced("cut_off" if reply.finish_reason == "length" else "empty_reply")
        message = said.get("message")
        if not isinstance(message, str) or not message.strip():
            return replaced("broken_json")
        chosen = str(said["shard_id"]).strip().lower()
        shard = next((shard for shard in context.shards if str(shard.shard_id) == chosen), None)
        is_repeat = shard is not None and shard.shard_id in {turn.shard_id for turn in turns}
        if is_repeat and not self.keeps_own_words:
            return replaced("repeated_shard", "repeated")
        if shard and not is_repeat and shard not in shards_on_offer(context, turns):
            return replaced("out_of_order")
        if not shard and chosen not in ("none", "null", "-1"):
            return replaced("unknown_shard")
        given = None if is_repeat else shard
        # One idle turn at most between shards, so every conversation ends.
        if not given and turns[-1].shard_id is None:
            return replaced("stalled", "idle")

        if given and given.is_verbatim:
            return word_for_word(context, turns, given), []
        audited = judge(context, turns, message, given)
        if audited.distortions:
            return replaced("distorted", "distorted", shard=given)[0], audited.distortions
        flags = list(dict.fromkeys(["repeated"] * is_repeat + audited.flags))
        return replace(in_own_words(context, turns, message.strip(), given), user_flags=flags), []

    def _audit(self, context: Context, turns: Sequence[Turn], message: str, shard: Shard | None) -> Audit:
        return audit_turn(context, turns, message, shard)


def audit_turn(
    context: Context,
    turns: Sequence[Turn],
    message: str,
    shard: Shard | None,
    language: str | None = None,
    has_manner: bool = False,
) -> Audit:
    claimed, revealed = [shard.shard_id] if shard else [], {turn.shard_id for turn in turns}
    answer = context.task.short_answer(context.instruction)
    return audit(message, claimed, context.shards, revealed, turns[-1].spoken, language, has_manner, answer)


def _strict_audit(context: Context, turns: Sequence[Turn], message: str, shard: Shard | None) -> Audit:
    claimed, revealed = [shard.shard_id] if shard else [], {turn.shard_id for turn in turns}
    return audit_as_plain_english(message, claimed, context.shards, revealed, turns[-1].spoken)


def shard_lines(shards: Sequence[Shard]) -> str:
    return _json_lines([{"shard_id": shard.shard_id, "text": shard.text} for shard in shards])


def dialogue_lines(turns: Sequence[Turn]) -> str:
    return _json_lines([{"you": turn.said, "assistant": turn.spoken} for turn in turns])


def _json_lines(rows: Sequence[object]) -> str:
    return "\n".join(map(_ENCODER.encode, rows))
