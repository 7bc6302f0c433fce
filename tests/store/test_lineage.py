import duckdb
import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.store.lineage import relations_read


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select (select max(x) from A), 'from z' from b, c join d using (x), range(3)", "abcd"),
        ("with a as (from a), b as (from a, c), c as (from b) from c", "ac"),
        ("with a as (from b) from main.a", "ab"),
        ("from (with a as (from b) from a), a where exists (from c)", "abc"),
        ("with recursive r as (from a union all from r) from r", "a"),
        ("pivot a on x in (1, 2) using sum(y)", "a"),
    ],
)
def test_a_table_is_read_unless_a_cte_hides_it(query, expected):
    assert set(relations_read(duckdb.connect(), "table", query)) == set(expected)


def test_a_query_that_cannot_be_parsed_is_named():
    with pytest.raises(LostconvError, match=r"broken\.sql"):
        relations_read(duckdb.connect(), "broken", "select (1 from")
