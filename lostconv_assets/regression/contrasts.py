"""Names the settings in which two things differ, each with both values."""

import json
from itertools import takewhile

SHOWN_CHARACTERS = 60
LEAD_CHARACTERS = 20


def contrasts(first: object, second: object, name: str = "") -> list[str]:
    """Such as `extra top_p 0.9 against 0.5`. Dictionaries are compared key by key, at any depth."""
    if isinstance(first or {}, dict) and isinstance(second or {}, dict) and (first or second):
        one, other = (each if isinstance(each, dict) else {} for each in (first, second))
        return [
            found
            for key in sorted({*one, *other})
            for found in contrasts(one.get(key), other.get(key), f"{name} {key}".strip())
        ]
    if first == second or all(each in (None, "", {}) for each in (first, second)):
        return []
    # Long texts are shown from just before where they part.
    shared = sum(takewhile(bool, (a == b for a, b in zip(str(first), str(second), strict=False))))
    start = shared - LEAD_CHARACTERS if shared > SHOWN_CHARACTERS - LEAD_CHARACTERS else 0
    return [f"{name} {shown(first, start)} against {shown(second, start)}"]


def shown(value: object, start: int = 0) -> str:
    if value is None:
        return "unset"
    if isinstance(value, str):
        end = start + SHOWN_CHARACTERS
        value = ("..." if start else "") + value[start:end] + ("..." if len(value) > end else "")
    return json.dumps(value, ensure_ascii=False)
