"""One row of a user's file, read by role: its question with the context, its options, its other values."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from lostconv_assets.hashing import content_hash
from lostconv_assets.sharding.raw import choices
from lostconv_assets.sharding.raw.columns import Roles, option_label
from lostconv_assets.sharding.raw.rows import BadRow


@dataclass(frozen=True)
class RoledRow:
    cells: dict[str, Any]
    """Those that are not blank, by column name."""
    roles: Roles
    fields: Collection[str]
    """Those of the file's tasks. A plugin's own `context` or `choices` is left to the plugin."""

    def given(self, role: str) -> list[Any]:
        return [self.cells[name] for name in self.roles.get(role, []) if name in self.cells]

    def value(self, role: str) -> Any:
        """None if it is blank."""
        first, *others = self.given(role) or [None]
        if any(other != first for other in others):
            raise BadRow("it has an `{}` and a different `{}`; keep one".format(*self.roles[role]))
        return first

    def question(self) -> str | None:
        """After its context; but an `input` is what an instruction works on, so it follows."""
        if not (parts := self.given("question")):
            return None
        if odd := [part for part in parts if not isinstance(part, str)]:
            raise BadRow(f"its question must be text, not {odd[0]!r:.60}")
        question = "\n\n".join(parts)
        contexts = {name: _prose(self.cells[name]) for name in self._ours("context") if name in self.cells}
        # Files often have the whole text in one column and its parts in others.
        contexts = {name: text for name, text in contexts.items() if not _is_within(text, question)}
        if any(text.endswith(question) for text in contexts.values()):
            question = ""
        following = contexts.pop("input", "")
        return "\n\n".join(filter(None, [*contexts.values(), question, following]))

    def options(self) -> choices.Options:
        """Empty unless the row is multiple choice."""
        if not (names := self._ours("choices")):
            return self._among_distractors()
        if all(self.cells.get(name) in (None, []) for name in names):
            return {}
        if len(names) == 1:
            return choices.read_options(self.cells[names[0]])
        labels = list(map(option_label, names))
        texts = [choices.as_text(self.cells.get(name)) for name in names]
        if None in labels or len(set(labels)) < len(labels):
            return choices.lettered(texts)
        return choices.checked(dict(zip(map(str, labels), texts, strict=True)))

    def _among_distractors(self) -> choices.Options:
        if not (self._ours("distractors") and (wrong := self.given("distractors"))):
            return {}
        listed = [item for each in wrong for item in (each if isinstance(each, list) else [each])]
        texts = map(choices.as_text, [self.value("answer"), *listed])
        # In an order drawn from the content, or the answer would always be A.
        return choices.lettered(sorted(texts, key=lambda text: content_hash([self.question(), text])))

    def _ours(self, role: str) -> list[str]:
        return [] if role in self.fields else self.roles.get(role, [])


def _prose(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_within(part: str, whole: str) -> bool:
    """A few words may recur by chance, as the input "word" does in "Spell the word backwards"."""
    return part == whole or (len(part.split()) > 3 and " ".join(part.split()) in " ".join(whole.split()))
