"""The remedies: ours, and those of other packages."""

from lostconv_assets.conversation.remedies.base import Remedy
from lostconv_assets.conversation.remedies.built_in import BUILT_IN
from lostconv_assets.prompts import Prompts
from lostconv_assets.registry import Registry, check_members

RESERVED = ("user-turns-only", "restate", "restart", "ask-first", "memory")


def remedies(prompts: Prompts) -> Registry[Remedy]:
    built_in = {each.name: each(prompts) for each in BUILT_IN}
    return Registry("remedy", "remedies", Remedy, built_in, RESERVED, _adopt)


def _adopt(plugin: type[Remedy], name: str) -> Remedy:
    remedy = plugin()
    check_members(remedy, name, "first_turn", "calls_a_turn", waits_in="prepare")
    return remedy
