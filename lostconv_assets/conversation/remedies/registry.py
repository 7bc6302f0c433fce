"""Finds the remedies: ours, and those of other packages by entry point."""

import inspect
from collections.abc import Mapping, Sequence
from importlib.metadata import EntryPoint, entry_points

from lostconv_assets.conversation.remedies.base import Remedy
from lostconv_assets.conversation.remedies.built_in import BUILT_IN
from lostconv_assets.errors import InputError
from lostconv_assets.prompts import Prompts

ENTRY_POINT_GROUP = "lostconv.remedies"


def load_remedies(names: Sequence[str], prompts: Prompts) -> list[Remedy]:
    """Only a plugin that is named is loaded, so a broken one stops no other run."""
    if not names:
        return []
    ours = {each.name: each for each in BUILT_IN}
    entries = entry_points(group=ENTRY_POINT_GROUP)
    remedies: list[Remedy] = []
    for name in dict.fromkeys(names):
        claims = list({entry.value: entry for entry in entries if entry.name == name}.values())
        if len(claims) + (name in ours) > 1:
            owner = "a built-in remedy" if name in ours else claims[1].value
            raise _refusal(claims[0], f"its name is taken by {owner}")
        if not claims and name not in ours:
            known = ", ".join([*ours, *sorted(entries.names - set(ours))])
            raise InputError(f"There is no remedy named {name!r}. The remedies are: {known}.")
        remedies.append(_plugin(claims[0]) if claims else ours[name](prompts))
    return remedies


def _plugin(entry: EntryPoint) -> Remedy:
    try:
        loaded = entry.load()
        remedy = loaded() if isinstance(loaded, type) and issubclass(loaded, Remedy) else None
    except (Exception, SystemExit) as error:
        raise _refusal(entry, f"loading it raised {type(error).__name__}: {error}") from error
    if remedy is None:
        raise _refusal(entry, "it is not a class derived from lostconv_assets.plugins.Remedy")
    if getattr(remedy, "name", None) != entry.name:
        raise _refusal(entry, f"its name must be that of its entry point, {entry.name!r}")
    for member in ("version", "first_turn", "calls_a_turn"):
        value = getattr(remedy, member, None)
        if not isinstance(value, int) or value < 0:
            raise _refusal(entry, f"its {member} must be a whole number")
    if not isinstance(remedy.prompts, Mapping) or not all(
        isinstance(text, str) for pair in remedy.prompts.items() for text in pair
    ):
        raise _refusal(entry, "its prompts must map names to texts")
    if not inspect.iscoroutinefunction(remedy.prepare):
        raise _refusal(entry, "its prepare must be async")
    return remedy


def _refusal(entry: EntryPoint, cause: str) -> InputError:
    return InputError(f"The remedy plugin {entry.name!r} ({entry.value}) cannot be used: {cause}.")
