"""Which option an answer names. One form holds for a whole file, so each row is evidence for the others."""

import re
from collections import Counter
from collections.abc import Iterable
from string import ascii_uppercase

from lostconv_assets.sharding.raw.choices import Options, as_text
from lostconv_assets.sharding.raw.file_options import AnswerForm
from lostconv_assets.sharding.raw.rows import BadRow

Picks = dict[AnswerForm, int]
"""The option's position from 0, under each form in which the answer names one."""

LABELLED = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?(\w{1,2})(?:[).:]\s*(.*))?", re.DOTALL)
MEANINGS: dict[AnswerForm, str] = {
    "label": "an option's label",
    "text": "an option's text",
    "from-0": "a position counted from 0",
    "from-1": "a position counted from 1",
}


def possible_picks(answer: object, options: Options) -> Picks:
    if isinstance(answer, list) and len(answer) == 1:
        [answer] = answer
    written, texts = as_text(answer), list(options.values())
    picks: Picks = {}
    if found := LABELLED.fullmatch(written.casefold()):
        labels = [label.casefold() for label in options]
        if found[1] not in labels:
            labels = list(ascii_uppercase[: len(texts)].casefold())
        if found[1] in labels and (found[2] or "") in ("", texts[labels.index(found[1])].casefold()):
            picks["label"] = labels.index(found[1])
    same = [at for at, text in enumerate(texts) if text == written]
    same = same or [at for at, text in enumerate(texts) if text.casefold() == written.casefold()]
    if len(same) == 1:
        picks["text"] = same[0]
    if number := re.fullmatch(r"([0-9]{1,2})(?:\.0)?", written):
        if int(number[1]) < len(texts):
            picks["from-0"] = int(number[1])
        if 1 <= int(number[1]) <= len(texts):
            picks["from-1"] = int(number[1]) - 1
    return picks


def likely_forms(rows: Iterable[Picks], are_list_indexes: bool) -> list[AnswerForm]:
    """Those that fit the most rows. `are_list_indexes`: the answers are JSON numbers, beside JSON lists."""
    counts = Counter(form for picks in rows for form in picks)
    forms = [form for form, count in counts.items() if count == max(counts.values())]
    if "label" in forms:
        return [form for form in forms if form in ("label", "text")]
    return [form for form in forms if not (form == "from-1" and "from-0" in forms and are_list_indexes)]


def letter_of(answer: object, picks: Picks, forms: list[AnswerForm], may_differ: bool) -> str:
    """With `may_differ`, a row that fits none of `forms` may name its option by label or by text."""
    fitting = {form: at for form, at in picks.items() if form in forms}
    if not fitting and may_differ:
        fitting = {form: at for form, at in picks.items() if form in ("label", "text")}
    if not fitting:
        read_as = f", read as {' or '.join(MEANINGS[form] for form in forms)}" if forms else ""
        raise BadRow(
            f"the answer {answer!r:.60} names no single option{read_as}. "
            "If the columns hold no options, add --column ignore=NAME for each"
        )
    if len(set(fitting.values())) > 1:
        readings = " or ".join(f"{ascii_uppercase[at]} (--answers-as {form})" for form, at in fitting.items())
        raise BadRow(f"the answer {answer} may mean option {readings}. Add the one that is meant")
    return ascii_uppercase[next(iter(fitting.values()))]
