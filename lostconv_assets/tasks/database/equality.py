"""Whether two results hold the same rows, in any order of their columns."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from lostconv_assets.tasks.database.execution import Cell, Row

SIGNIFICANT_DIGITS = 12
"""Adding the same numbers in another order moves a float's last digits."""

Column = tuple[Cell, ...]
Colours = list[int]
"""One for each column. Only columns of one colour can be partners."""


def same_rows(expected: Sequence[Row], found: Sequence[Row], *, is_ordered: bool) -> bool:
    if len(expected) != len(found):
        return False
    left, right = _columns(expected), _columns(found)
    if left == right:
        return True
    if is_ordered or sorted(left.values()) != sorted(right.values()):
        return False
    return _can_pair(list(left), list(right), list(left.values()), list(right.values()))


def same_ranked_rows(expected: Sequence[Row], found: Sequence[Row], ranks: Sequence[int]) -> bool:
    """In order, but for rows that share a rank."""
    left, right = (
        [(b"\0rank %d" % rank, *row) for rank, row in zip(ranks, rows, strict=True)]
        for rows in (expected, found)
    )
    return same_rows(left, right, is_ordered=False)


def _columns(rows: Sequence[Row]) -> Counter[Column]:
    return Counter(tuple(map(_rounded, column)) for column in zip(*rows, strict=True))


def _rounded(cell: Cell) -> Cell:
    if isinstance(cell, float) and not cell.is_integer():
        return float(f"{cell:.{SIGNIFICANT_DIGITS}g}")
    return cell


def _can_pair(left: list[Column], right: list[Column], *colours: Colours) -> bool:
    """Colour refinement, with a guess only where that leaves a tie. Trying every order takes n! steps."""
    guesses: list[Iterator[Sequence[Colours]]] = [iter([colours])]
    while guesses:
        guess = next(guesses[-1], None)
        if guess is None:
            guesses.pop()
        elif refined := _refine(left, right, *guess):
            if len(set(refined[0])) == len(left):
                return True
            guesses.append(_break_a_tie(*refined))
    return False


def _refine(
    left: list[Column], right: list[Column], ours: Colours, theirs: Colours
) -> tuple[Colours, Colours] | None:
    """Split the colours until they are stable; None as soon as the two sides differ."""
    while True:
        palette: dict[Hashable, int] = {}
        n_colours = len(set(ours))
        ours, theirs = _recolour(left, ours, palette), _recolour(right, theirs, palette)
        if sorted(ours) != sorted(theirs):
            return None
        if len(set(ours)) == n_colours:
            return ours, theirs


def _recolour(columns: list[Column], colours: Colours, palette: dict[Hashable, int]) -> Colours:
    def paint(own: int | None, around: Colours, cells: Sequence[Cell]) -> int:
        bag = frozenset(Counter(zip(around, cells, strict=True)).items())
        return palette.setdefault((own, bag), len(palette))

    row_colours = [paint(None, colours, row) for row in zip(*columns, strict=True)]
    return [paint(colour, row_colours, column) for colour, column in zip(colours, columns, strict=True)]


def _break_a_tie(ours: Colours, theirs: Colours) -> Iterator[tuple[Colours, Colours]]:
    def single_out(colours: Colours, chosen: int) -> Colours:
        return [-1 if index == chosen else colour for index, colour in enumerate(colours)]

    [(tied, _)] = Counter(ours).most_common(1)
    for index, colour in enumerate(theirs):
        if colour == tied:
            yield single_out(ours, ours.index(tied)), single_out(theirs, index)
