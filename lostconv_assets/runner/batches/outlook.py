"""What a plan would cost under each delivery of its assistant, and how many waves its batches take."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import get_args

from lostconv_assets.config.models import Delivery, Model
from lostconv_assets.llm.delivery import why_not_deliverable
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.tokens import BYTES_A_TOKEN
from lostconv_assets.records import Role
from lostconv_assets.runner.speakers import Speaker

LABELLING_WAVES = 2
"""One for a reply that can decide a score, and one at the end for all the others."""

Unpaid = tuple[tuple[Role, int], ...]
"""The calls that a conversation has yet to make, in order, each with its prompt tokens."""


@dataclass
class Outlook:
    usd: dict[Delivery, float] = field(default_factory=dict)
    """For all roles, by the ways in which the assistant can be delivered."""
    n_waves: int = 0
    """With the assistant in batches if it can be, and the helpers as they are asked for."""
    most_held_usd: float = 0.0
    """The worst case of the largest of those waves."""


def deliveries(model: Model) -> dict[Delivery, Model]:
    ways = {way: model.delivered(way) for way in get_args(Delivery)}
    return {way: each for way, each in ways.items() if not why_not_deliverable(each)}


def count_waves(
    conversations: Mapping[tuple[Unpaid, Unpaid], int], speakers: Collection[Speaker]
) -> tuple[int, float]:
    """Their number, and the worst case of the largest. A conversation follows the one that it continues."""
    batched = {}
    for speaker in speakers:
        is_wanted = speaker.role == "assistant" or speaker.model.delivery == "batch"
        if is_wanted and (model := deliveries(speaker.model).get("batch")):
            batched[speaker.role] = price(model), speaker.max_tokens
    held = defaultdict[int, float](float)
    for (continued, own), count in conversations.items():
        first = len(_in_waves(continued, batched))
        for wave, (role, tokens) in enumerate(_in_waves(own, batched), first):
            rates, max_tokens = batched[role]
            held[wave] += count * rates.most_usd(tokens * BYTES_A_TOKEN, max_tokens) if rates else 0
    return max(held, default=-1) + 1, max(held.values(), default=0.0)


def _in_waves(calls: Unpaid, batched: Collection[Role]) -> list[tuple[Role, int]]:
    labels = [call for call in calls if call[0] == "labeller"][-LABELLING_WAVES:]
    others = [call for call in calls if call[0] != "labeller"]
    return [call for call in (*others, *labels) if call[0] in batched]
