"""What a file of sql/ is found to read."""

import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.store.models import read_project


def model_of(folder, query):
    for group in ("marts", "staging"):
        (folder / group).mkdir()
    for name, text in {"a": "select 1", "b": "select 1", "mine": query}.items():
        (folder / "marts" / f"{name}.sql").write_text(
            f"-- unique key: id\ncreate table {name} as\n{text};\ncomment on table {name} is 'A table.';\n"
        )
    (folder / "staging/stg_inner.sql").write_text('create temp view stg_inner as select * from a, "b";')
    (folder / "staging/stg_outer.sql").write_text("create temp view stg_outer as select * from stg_inner;")
    return next(model for model in read_project(folder).models if model.name == "mine")


@pytest.mark.parametrize(
    ("query", "inputs"),
    [
        ("select * from a, b", "ab"),
        ("select * from a as x, unnest(x.items), b", "ab"),
        ('select * from "a" join "B" using (id)', "ab"),
        ("select * from main.a", "a"),
        ("select * from (a join b using (id))", "ab"),
        ("from a where id in (from b)", "ab"),
        ("select (select max(id) from b) from a", "ab"),
        ("select id from a union all select id from b", "ab"),
        ("with b as (select * from a) select * from b", "a"),
        ("with b as (select * from b) select * from b", "b"),
        ("with b as (select 1) select * from b, main.b as real", "b"),
        ("select * from (with b as (select 1) from b), b", "b"),
        ("with recursive b as (select 1 as n union all select n + 1 from b where n < 3) from b", ""),
        ("select extract(year from b), id is distinct from b, 'from b' from a /* join b */", "a"),
    ],
)
def test_inputs_are_the_tables_that_a_query_reads(tmp_path, query, inputs):
    assert model_of(tmp_path, query).table_inputs == tuple(inputs)


def test_a_view_comes_after_those_that_it_reads_and_passes_on_their_inputs(tmp_path):
    model = model_of(tmp_path, "select * from stg_outer, stg_inner")
    assert [view.split()[3] for view in model.views] == ["stg_inner", "stg_outer"]
    assert model.table_inputs == ("a", "b")


def test_a_query_that_cannot_be_parsed_is_named(tmp_path):
    with pytest.raises(LostconvError, match=r"mine\.sql"):
        model_of(tmp_path, "select * from (a")
