"""A reply's candidate answers, and which one it means."""

import re
from dataclasses import dataclass

from lostconv_assets.records import Reading
from lostconv_assets.tasks.code.asides import FINAL, is_aside
from lostconv_assets.tasks.code.pieces import FENCE, Piece, find_pieces
from lostconv_assets.tasks.code.preload import BUILTINS
from lostconv_assets.tasks.code.syntax import IMPORTS
from lostconv_assets.tasks.code.tested_function import functions
from lostconv_assets.tasks.labels import asks_for_more, declines, label_without_answer, read_without_code

MAX_PIECES = 60
"""The last so many count. Each candidate can cost a run in the sandbox."""
LEAD_CHARACTERS = 300
RIVAL = re.compile(
    r"\bif (?:you (?:instead |actually )?meant?|by\b|instead|,? ?on the other hand)"
    r"|\b(?:interpretation|scenario) (?:[2-9]|b)\b|\b(?:another|second|other) interpretation",
    re.IGNORECASE,
)
TENTATIVE = re.compile(
    r"\b(?:template|placeholder|skeleton|sketch|assum\w+|might|depending)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    piece: Piece
    """The one that defines it. The span also takes in the pieces that this one needs."""
    start: int
    end: int


def candidates(reply: str) -> list[str]:
    return list(dict.fromkeys(reply[each.start : each.end] for each in _find(reply)))


def read(reply: str) -> Reading:
    found = _find(reply)
    if not found:
        return read_without_code(reply)
    prose = _prose(reply, found)
    offered = _offered(reply, found)
    chosen = (offered or found)[-1]
    answer = reply[chosen.start : chosen.end]
    if not offered:
        return Reading(
            label=label_without_answer(prose) if asks_for_more(prose) else "discussion", answer=answer
        )
    lead = _lead(reply, chosen)
    if len(offered) > 1 and RIVAL.search(lead) and not FINAL.search(lead):
        return Reading(label="hedge", answer=answer)
    is_doubtful = asks_for_more(prose) or declines(prose) or TENTATIVE.search(prose)
    is_sure = len(found) == 1 and not chosen.piece.is_broken and not is_doubtful
    return Reading(label="answer_attempt", answer=answer, is_sure=is_sure)


def _find(reply: str) -> list[Candidate]:
    pieces = find_pieces(reply)[-MAX_PIECES:]
    binds = [{name for each in piece.statements for name in each.binds} for piece in pieces]
    needs = [_needs(piece) - bound for piece, bound in zip(pieces, binds, strict=True)]
    found = []
    for at, piece in enumerate(pieces):
        if not (piece.is_broken or functions(piece.statements)):
            continue
        used, waiting = {at}, [at]
        while waiting:
            needy = waiting.pop()
            nearest_first = [*reversed(range(needy)), *range(needy + 1, len(pieces))]
            missing = set(needs[needy])
            for other in nearest_first:
                if missing & binds[other] and other not in used:
                    used.add(other)
                    waiting.append(other)
                missing -= binds[other]
        found.append(Candidate(piece, pieces[min(used)].start, pieces[max(used)].end))
    return found


def _needs(piece: Piece) -> set[str]:
    """Builtins aside, which an example elsewhere may well use as a variable."""
    defining = [each for each in piece.statements if each.is_definition or isinstance(each.node, IMPORTS)]
    reads = {read for each in defining for read in each.reads}
    constants = [each for each in piece.statements if each.binds & reads or not defining]
    return {read for each in (*defining, *constants) for read in each.reads} - BUILTINS


def _offered(reply: str, found: list[Candidate]) -> list[Candidate]:
    """Without tests, stubs, helpers of another candidate, and the parts that an explanation quotes."""
    working = [
        each
        for each in found
        if each.piece.is_broken
        or any(not (one.is_driver or one.is_stub) for one in functions(each.piece.statements))
    ]
    offered: list[Candidate] = []
    for each in working:
        text = reply[each.start : each.end]
        is_helper = any(_serves(each, other) for other in working)
        is_quoted = any(_is_part(text, reply[other.start : other.end]) for other in offered)
        is_set_aside = offered and is_aside(_lead(reply, each), each.piece, offered[-1].piece)
        if not (is_helper or is_quoted or is_set_aside):
            offered.append(each)
    return [each for each in offered if not each.piece.is_broken] or offered or working


def _serves(one: Candidate, other: Candidate) -> bool:
    return (
        other.start <= one.start and one.end <= other.end and (one.start, one.end) != (other.start, other.end)
    )


def _is_part(text: str, whole: str) -> bool:
    return "".join(text.split()) in "".join(whole.split())


def _lead(reply: str, candidate: Candidate) -> str:
    """The paragraph that introduces it."""
    before = reply[max(0, candidate.piece.start - LEAD_CHARACTERS) : candidate.piece.start]
    said = [part for part in FENCE.split(before.replace("\r\n", "\n")) if part.strip()]
    return said[-1].strip().rpartition("\n\n")[2] if said else ""


def _prose(reply: str, found: list[Candidate]) -> str:
    edges = [0, *(edge for each in found for edge in (each.piece.start, each.piece.end)), len(reply)]
    return "\n".join(reply[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
