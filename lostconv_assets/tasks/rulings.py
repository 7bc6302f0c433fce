"""Reads a judge's ruling on a numbered list, such as a rubric's criteria."""

import re
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lostconv_assets.json_reply import find_object


class Finding(BaseModel, frozen=True):
    """What the judge says of one item. A subclass adds the verdict."""

    id: int


AnyFinding = TypeVar("AnyFinding", bound=Finding)


def read_ruling(text: str, key: str, kind: type[AnyFinding], n_items: int) -> tuple[AnyFinding, ...] | None:
    """None if the rulings differ, since one of them may be quoted from the reply under judgement."""
    rulings = set()
    for start in {0, *(found.start() for found in re.finditer(rf'\{{\s*"{key}"', text))}:
        if not isinstance(listed := (find_object(text[start:], key) or {}).get(key), list):
            continue
        with suppress(ValidationError):
            findings = sorted(map(kind.model_validate, listed), key=lambda each: each.id)
            if [each.id for each in findings] == list(range(1, n_items + 1)):
                rulings.add(tuple(findings))
    return rulings.pop() if len(rulings) == 1 else None
