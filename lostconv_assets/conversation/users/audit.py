"""Rules that tell whether a simulated user said its shard, and only that. They call no model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from lostconv_assets.conversation.users import audit_limits as limits
from lostconv_assets.conversation.users.content import (
    WORD,
    Content,
    Mention,
    content_of,
    joined_content,
    stems_of,
)
from lostconv_assets.records import Shard
from lostconv_assets.tasks.foreign_numbers import with_decimal_points

RESTATED_SHARE = 0.75
"""A message says a shard if it holds all the numbers, and this share of the words, that set it apart."""
ECHO_WORDS = 8
ECHO_FOREIGN_WORDS = 3
"""An echo is a run of the assistant's words, of which this many are in no shard."""


@dataclass(frozen=True)
class Difference:
    """A way in which a message seems to depart from its shard."""

    kind: Literal["added", "left_out", "unrelated", "echo"]
    text: str
    number: Mention | None = None
    is_sure: bool = True


@dataclass(frozen=True)
class Audit:
    is_idle: bool
    repeated: list[int]
    leaked: list[int]
    differences: list[Difference]

    @property
    def distortions(self) -> list[str]:
        return list(dict.fromkeys(each.text for each in self.differences if each.is_sure))

    @property
    def flags(self) -> list[str]:
        found = {
            "repeated": self.repeated,
            "leaked": self.leaked,
            "distorted": self.distortions,
            "unchecked": self.differences and not self.distortions,
        }
        return [flag for flag, evidence in found.items() if evidence] + ["idle"] * self.is_idle


def audit(
    message: str,
    claimed: Collection[int],
    shards: Sequence[Shard],
    revealed: Collection[int | None],
    last_reply: str,
    language: str | None = None,
    has_manner: bool = False,
    answer: str = "",
) -> Audit:
    """`claimed` are the shards that the user says it gives now, and `revealed` those of earlier turns.

    A user that `has_manner` may chat about other things, with numbers of their own. No user may add a number
    of the right `answer`, since the assistant would then win by copying it.
    """
    found = audit_as_plain_english(message, claimed, shards, revealed, last_reply)
    if not found.differences:
        return found
    if limits.may_have_decimal_commas(message, language):
        other = audit_as_plain_english(with_decimal_points(message), claimed, shards, revealed, last_reply)
        found = min(found, other, key=lambda each: len(each.differences))
    context = (" ".join(shard.text for shard in shards), last_reply)
    is_english = limits.names_english(language) if language else limits.seems_english(message, context)
    on_task = limits.CHAT_TALK.sub(" ", message.lower())
    is_swap = not has_manner and on_task == message.lower() and _swaps_digits(found.differences)

    def is_sure(difference: Difference) -> bool:
        if difference.kind == "echo":
            return True
        if difference.kind != "added" or not (added := difference.number):
            return is_english or is_swap
        is_on_task = added.is_among(content_of(on_task).values)
        if is_on_task and added.is_among(content_of(answer).values):
            return is_english or added.text[-1].isdigit()
        return (is_on_task and not has_manner) if is_english else is_swap

    return replace(found, differences=[replace(each, is_sure=is_sure(each)) for each in found.differences])


def _swaps_digits(differences: Sequence[Difference]) -> bool:
    """Digits in place of other digits are a change in any language."""
    new, old = (
        {
            value
            for each in differences
            if each.kind == kind and each.number and each.number.text[-1].isdigit()
            for value in each.number.readings
        }
        for kind in ("added", "left_out")
    )
    return bool(new and old) and not limits.may_be_the_same(new, old)


def audit_as_plain_english(
    message: str,
    claimed: Collection[int],
    shards: Sequence[Shard],
    revealed: Collection[int | None],
    last_reply: str,
) -> Audit:
    """Takes every difference for a distortion."""
    return _plain_audit(message, tuple(claimed), tuple(shards), frozenset(revealed), last_reply)


@lru_cache(maxsize=2)  # a message is audited under today's rules and under earlier ones, in one go
def _plain_audit(
    message: str,
    claimed: tuple[int, ...],
    shards: tuple[Shard, ...],
    revealed: frozenset[int | None],
    last_reply: str,
) -> Audit:
    said = content_of(message)
    meant = joined_content([shard for shard in shards if shard.shard_id in claimed])
    earlier = [shard for shard in shards if shard.shard_id in revealed]
    hidden = [shard for shard in shards if shard.shard_id not in revealed and shard.shard_id not in claimed]
    allowed = joined_content(
        [shard for shard in shards if shard.shard_id in revealed or shard.shard_id in claimed]
    )

    # Naming the goal beside anything else only says what that is about.
    is_goal_context = bool(claimed) or len(said.stems - content_of(shards[0].text).stems) > 1
    repeated = [
        shard.shard_id
        for shard in earlier
        if shard.shard_id in claimed
        or (not (is_goal_context and shard is shards[0]) and _restates(said, shard, meant))
    ]
    unexplained = [mention for mention in said.mentions if not mention.is_among(allowed.values)]
    leaks = [
        shard
        for shard in hidden
        if _restates(said, shard, allowed) or _gives_number(said, unexplained, shard)
    ]
    leaked_values = joined_content(leaks).values
    differences = [
        Difference("added", f"it adds the number {each.text}", each)
        for each in unexplained
        if not each.is_among(leaked_values)
    ]
    differences += [
        Difference("left_out", f"it leaves out the number {mention.text}", mention)
        for mention in (*meant.mentions, *meant.multipliers)
        if not mention.is_among(said.values)
    ]
    if len(meant.stems) > 2 and not meant.stems & said.stems and not meant.mentions:
        differences.append(Difference("unrelated", "it says nothing of the shard"))
    if _echoes(message, last_reply, said.stems - joined_content(shards).stems):
        differences.append(Difference("echo", "it copies the assistant's words"))
    is_idle = all(shard_id in revealed for shard_id in claimed) and not repeated
    return Audit(is_idle, repeated, [shard.shard_id for shard in leaks], differences)


def _restates(said: Content, shard: Shard, expected: Content) -> bool:
    content = content_of(shard.text)
    stems = content.stems - expected.stems
    mentions = [mention for mention in content.mentions if not mention.is_among(expected.values)]
    shared = stems & said.stems
    return (
        len(shared) + len(mentions) >= 2
        and len(shared) >= RESTATED_SHARE * len(stems)
        and all(mention.is_among(said.values) for mention in mentions)
    )


def _gives_number(said: Content, unexplained: Sequence[Mention], shard: Shard) -> bool:
    """One number with none of the shard's words is taken for chance."""
    content = content_of(shard.text)
    values = frozenset().union(*(mention.readings for mention in content.mentions))
    n_given = len({mention for mention in unexplained if mention.is_among(values)})
    return n_given >= (1 if said.stems & content.stems else 2)


def _echoes(message: str, reply: str, foreign: Collection[str]) -> bool:
    if len(foreign) < ECHO_FOREIGN_WORDS:
        return False
    words, heard = WORD.findall(message.lower()), " ".join(WORD.findall(reply.lower()))
    runs = (words[start : start + ECHO_WORDS] for start in range(len(words) - ECHO_WORDS + 1))
    return any(
        len(stems_of(run).intersection(foreign)) >= ECHO_FOREIGN_WORDS and " ".join(run) in heard
        for run in runs
    )
