from collections import Counter
from itertools import permutations

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lostconv_assets.tasks.database.equality import same_rows


@st.composite
def two_results(draw):
    width, height = draw(st.integers(1, 4)), draw(st.integers(1, 4))
    rows = st.lists(st.tuples(*[st.sampled_from([0, None])] * width), min_size=height, max_size=height)
    return draw(rows), draw(rows)


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(two_results(), st.booleans())
def test_it_agrees_with_trying_every_column_order(results, is_ordered):
    expected, found = results
    view = list if is_ordered else Counter
    orders = permutations(range(len(found[0])))
    is_same = any(view(expected) == view(tuple(row[i] for i in order) for row in found) for order in orders)
    assert same_rows(expected, found, is_ordered=is_ordered) == is_same


def rings(*sizes):
    """Every row and every column holds two ones, so no column stands out."""
    rows, first = [], 0
    for size in sizes:
        pairs = [(first + step, first + (step + 1) % size) for step in range(size)]
        rows += [tuple(int(column in pair) for column in range(sum(sizes))) for pair in pairs]
        first += size
    return rows


def test_wide_results_with_alike_columns_are_decided():
    assert same_rows(rings(10, 20), rings(20, 10), is_ordered=False)
    assert not same_rows(rings(30), rings(15, 15), is_ordered=False)
    assert not same_rows([(0,) * 1000, (1,) * 1000], [(0,) * 999 + (1,), (1,) * 999 + (0,)], is_ordered=False)
