"""A registry: the built-in tasks, settings, users or remedies, and those that plugins add by entry point."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from lostconv_assets.errors import InputError

Item = TypeVar("Item")

# A name becomes a file's, also where case is ignored and some names are devices.
SAFE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com[0-9]|lpt[0-9])\Z)[a-z][a-z0-9_-]{0,39}")


class Unfit(Exception):
    """What is wrong with a plugin."""


@dataclass(frozen=True)
class Registry(Generic[Item]):
    kind: str
    plural: str
    base: type
    """The public class that a plugin derives from."""
    built_in: Mapping[str, Item]
    reserved: Collection[str]
    """The names that were ours before any plugin could have them. A later built-in yields to a plugin."""
    adopt: Callable[[Any, str], Item]
    """Makes an item of a plugin's class and the name of its entry point. Raises `Unfit`."""

    @cached_property
    def entries(self) -> list[EntryPoint]:
        found = {(each.name, each.value): each for each in entry_points(group=f"lostconv.{self.plural}")}
        return [found[key] for key in sorted(found)]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.built_in, *(entry.name for entry in self.entries)]))

    def get(self, name: str) -> Item:
        """Only a plugin that is named is loaded, so a broken one stops no other run."""
        if claims := [entry for entry in self.entries if entry.name == name]:
            self.check_claims(name, claims)
            return self.load(claims[0])
        if name not in self.built_in:
            known = ", ".join(self.names)
            raise InputError(f"There is no {self.kind} named {name!r}. The {self.plural} are: {known}.")
        return self.built_in[name]

    def check_claims(self, name: str, claims: list[EntryPoint]) -> None:
        if name in self.reserved or len(claims) > 1:
            owner = f"a built-in {self.kind}" if name in self.reserved else claims[0].value
            raise self._refusal(claims[-1], f"the name {name!r} is taken by {owner}")

    def load(self, entry: EntryPoint) -> Item:
        try:
            loaded = entry.load()
            if not (isinstance(loaded, type) and issubclass(loaded, self.base)):
                public = "PlainTask" if self.kind == "task" else self.base.__name__
                raise Unfit(f"it is not a class derived from lostconv_assets.plugins.{public}")
            if inspect.isabstract(loaded):
                raise Unfit(f"it does not define {', '.join(sorted(vars(loaded)['__abstractmethods__']))}")
            return self.adopt(loaded, entry.name)
        except Unfit as cause:
            raise self._refusal(entry, str(cause)) from None
        except (Exception, SystemExit) as error:
            raise self._refusal(entry, f"loading it raised {type(error).__name__}: {error}") from error

    def _refusal(self, entry: EntryPoint, cause: str) -> InputError:
        return InputError(
            f"The {self.kind} plugin {entry.name!r} ({entry.value}) cannot be used: {cause}. "
            f"Mend or uninstall {entry.dist.name if entry.dist else 'its package'}."
        )


def check_name(name: object) -> None:
    if not isinstance(name, str) or not SAFE_NAME.fullmatch(name):
        raise Unfit(
            f"its name is {name!r}, but must be safe for a folder: a lower-case letter, "
            "then up to 39 more, digits, _ or -"
        )


def check_members(plugin: Any, entry_name: str, *counts: str, waits_in: str | None = None) -> None:
    """The members that make the identity of a setting, user or remedy."""
    if getattr(plugin, "name", None) != entry_name:
        raise Unfit(f"its name must be that of its entry point, {entry_name!r}")
    for member in ("version", *counts):
        if not isinstance(value := getattr(plugin, member, None), int) or value < 0:
            raise Unfit(f"its {member} must be a whole number")
    if not isinstance(plugin.prompts, Mapping) or not all(
        isinstance(text, str) for pair in plugin.prompts.items() for text in pair
    ):
        raise Unfit("its prompts must map names to texts")
    if waits_in and not inspect.iscoroutinefunction(getattr(plugin, waits_in)):
        raise Unfit(f"its {waits_in} must be async")
