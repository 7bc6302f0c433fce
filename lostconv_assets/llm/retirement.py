"""When a provider takes a model away, and what follows it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.ids import PROTOCOLS, split_id
from lostconv_assets.llm.model_info import VENDOR_NAMES, ModelInfo, base_name, entries, entry

NOTICE = timedelta(days=90)
LONGEST_SUCCESSION = 10


@dataclass(frozen=True)
class Retirement:
    on: date
    successor: str | None
    """The first in line that is not about to go too."""
    is_successor_at_hand: bool
    """Whether `successor` is an id that takes the same route and key."""

    def __str__(self) -> str:
        follows = f"Its successor is {self.successor}." if self.successor else "It has no listed successor."
        return f"{'was retired' if self.on <= today() else 'retires'} on {self.on}. {follows}"


def today() -> date:
    return datetime.now(UTC).date()


def retirement(model: Model) -> Retirement | None:
    """None unless the model is gone, or goes within 90 days."""
    # A stored id has no address, by which `entry` would know a proxy.
    is_proxy, name = split_id(model)[0] in ("hosted_vllm", *PROTOCOLS), base_name(model)
    listed = entry(model) or (entries().get(name, {}) if is_proxy and name.startswith(VENDOR_NAMES) else {})
    if not (on := _near_date(listed)):
        return None
    successor = None
    for _ in range(LONGEST_SUCCESSION):
        if not (_near_date(listed) and listed.get("successor_model")):
            break
        successor = listed["successor_model"]
        listed = entries().get(successor, {})
    if successor and not (model.api_base or model.base_model):
        folder = model.id.removesuffix(model.id.rpartition("/")[2])
        beside = Model(id=folder + successor.rpartition("/")[2], name=successor)
        with suppress(InputError):
            if split_id(beside)[0] == split_id(model)[0] and entry(beside):
                return Retirement(on, beside.id, is_successor_at_hand=True)
    return Retirement(on, successor, is_successor_at_hand=False)


def _near_date(listed: ModelInfo) -> date | None:
    on = date.fromisoformat(listed["deprecation_date"]) if listed.get("deprecation_date") else None
    return on if on and on <= today() + NOTICE else None
