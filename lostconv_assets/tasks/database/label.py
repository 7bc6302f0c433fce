"""Decides by rule whether a reply's queries amount to one answer, and which."""

import re

from lostconv_assets.records import Label, Reading
from lostconv_assets.tasks.database.extract import Query, find_queries
from lostconv_assets.tasks.database.syntax import is_well_formed, tokens, words
from lostconv_assets.tasks.labels import asks_for_more, declines, label_without_answer, read_without_code

LEAD_CHARACTERS = 400


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


FINAL = _cue(
    r"final(?:ly)?|together|combin(?:e|ed|ing)|(?:complete|full|correct|whole) (?:sql )?(?:query|version)"
    r"|corrected|correction|fixed|revised|actually|wait|mistake|should be"
)
STEP = _cue(r"step|then|next|now|updated|however")
RESTATED = _cue(
    r"same (?:results?|rows|output|thing)|equivalent(?:ly)?|also be written|if you (?:also|additionally)"
    r"|to (?:verify|check|test|double-check)"
)
ALTERNATIVE = re.compile(
    r"\b(?:alternative(?:ly)?|otherwise|another|option \w|(?:approach|interpretation|version|case) [2-9b]"
    r"|if (?:you|by|instead|the|it|we))\b|(?:^|[\n.;,`-])[\s*]{0,9}or\b",
    re.IGNORECASE,
)
TENTATIVE = _cue(r"if|example|template|replace|placeholder|assum\w+|might|could|depending")
BLANK_VALUE = re.compile(
    r"%?(?:<[a-z][\w -]*>|\[[a-z][\w-]*[ _][\w -]*\]|\{+\w[\w -]*\}+|\.\.\.|yyyy-mm-dd"
    r"|(?:your|specific|specified|desired|given)[_ ]\w[\w ]*|(?-i:(?:Your|Specific|Desired)[A-Z])\w*"
    r"|\w+_here)%?",
    re.IGNORECASE,
)
BLANK_NAME = re.compile(r"your_\w+|\w+_here|\[(?:your|insert|enter|specific|desired)[ _].*", re.IGNORECASE)
BLANK_SYNTAX = re.compile(r"< \w+(?: \w+){0,5} >|\{|\. \. \.|\u2026")
PARAMETER = re.compile(r"(?:^|[=<>(,] |(?:like|limit|between|and) )(?:\?|[:@$] \w|% s\b)")


def read_reply(reply: str) -> Reading:
    queries = find_queries(reply)
    if not queries:
        return read_without_code(reply)
    prose = reply.replace("\r\n", "\n")
    distinct = dict.fromkeys(query.sql for query in queries)
    for sql in sorted(distinct, key=len, reverse=True):
        prose = prose.replace(sql, " ")
    templates = set(filter(_is_template, distinct))
    offered = _offered([query for query in queries if query.sql not in templates])
    if not offered:
        label = label_without_answer(prose)
        return Reading(label=label if asks_for_more(prose) else "discussion", answer=queries[-1].sql)
    label, chosen = _choose(offered)
    is_sure = (
        len(distinct) == 1
        and (chosen.is_fenced or not prose.strip())
        and is_well_formed(chosen.sql)
        and not (asks_for_more(prose) or declines(prose) or TENTATIVE.search(prose))
    )
    return Reading(label=label, answer=chosen.sql, is_sure=is_sure)


def _is_template(sql: str) -> bool:
    code = []
    for token in tokens(sql):
        is_value = token[0][0] in "'\""
        if BLANK_VALUE.fullmatch(token[0][1:-1][:200]) if is_value else BLANK_NAME.fullmatch(token[0][:200]):
            return True
        code.append("''" if token.lastgroup in ("string", "quoted") else token[0].lower())
    line = " ".join(code)
    if PARAMETER.search(line) or "from table_name" in line:
        return True
    return bool(BLANK_SYNTAX.search(line)) and not is_well_formed(sql)


def _offered(queries: list[Query]) -> list[Query]:
    """Without repeats, and without the pieces that an explanation quotes."""
    if any(query.is_fenced for query in queries):
        queries = [query for query in queries if query.is_fenced or _is_introduced(query)]
    spelling = {sql: f" {' '.join(words(sql))} " for sql in {query.sql for query in queries}}
    whole = {
        text for text in spelling.values() if not any(f"({text})" in other for other in spelling.values())
    }
    offered: dict[str, Query] = {}
    for query in queries:
        text = spelling[query.sql]
        if text in whole and (text not in offered or FINAL.search(_introduction(query))):
            offered.pop(text, None)
            offered[text] = query
    return list(offered.values())


def _is_introduced(query: Query) -> bool:
    return query.lead.rstrip("` \n").endswith(":") and not query.lead.endswith("`")


def _introduction(query: Query) -> str:
    """The paragraph before a query. Those before it explain the query before."""
    lead = re.sub(r"(?:`{3,}|~{3,})\w*", "\n", query.lead[-LEAD_CHARACTERS:]).strip()
    *earlier, last = lead.split("\n\n")
    is_under_heading = earlier and earlier[-1].lstrip().startswith(("#", "**"))
    return f"{earlier[-1]}\n{last}" if is_under_heading else last


def _choose(offered: list[Query]) -> tuple[Label, Query]:
    """Follows the reply: a later query replaces the one before, restates it, or competes with it."""
    label: Label = "answer_attempt"
    chosen = offered[0]
    for query in offered[1:]:
        said = _introduction(query)
        if RESTATED.search(said):
            continue
        if ALTERNATIVE.search(said) and not re.search(r"\bfinal\b", said, re.IGNORECASE):
            label = "hedge"
        elif FINAL.search(said) or STEP.search(said):
            label, chosen = "answer_attempt", query
        elif " ".join(words(query.sql)) not in " ".join(words(chosen.sql)):
            builds_on_it = " ".join(words(chosen.sql)) in " ".join(words(query.sql))
            label, chosen = label if builds_on_it else "hedge", query
    return label, chosen
