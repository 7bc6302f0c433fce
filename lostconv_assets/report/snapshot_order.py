"""Puts the names of snapshots in the order of their making."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"(\d+(?:\.\d+)*)([kmbt](?![a-z]))?", re.IGNORECASE)
MULTIPLES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}


def in_order(names: Sequence[str]) -> list[str]:
    """`names` come in the order of their first runs, which stands unless they differ only in their numbers.

    So step-200 comes before step-1k, and "base" stays where it was.
    """
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        families.setdefault(NUMBER.sub("#", name), []).append(name)
    return [name for family in families.values() for name in sorted(family, key=_numbers)]


def _numbers(name: str) -> list[tuple[float, ...]]:
    found = []
    for match in NUMBER.finditer(name):
        digits, multiple = match[1], MULTIPLES[(match[2] or "").lower()]
        # v1.10 follows v1.9, but epoch-1.5 follows epoch-1.25.
        is_version = digits.count(".") > 1 or name[: match.start()].lower().endswith("v")
        found.append(
            tuple(float(part) * multiple for part in (digits.split(".") if is_version else [digits]))
        )
    return found
