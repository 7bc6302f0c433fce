"""Ada and Bo are both of Oslo, which sorts between Cy's Lima and Di's city."""

import pytest

from tests.support.database import ROWS, database_task, instruction


@pytest.fixture
def task(tmp_path):
    return database_task(tmp_path)


@pytest.mark.parametrize(
    ("reference", "orders"),
    [
        ("SELECT name FROM t ORDER BY city", "Cy Ada Bo Di"),
        ("SELECT name FROM t ORDER BY city LIMIT 3; -- three", "Cy Ada Bo"),
        ("SELECT name FROM t ORDER BY city LIMIT 3 OFFSET 1", "Ada Bo Di"),
        ("SELECT name FROM t ORDER BY city LIMIT 1, 3", "Ada Bo Di"),
        ("SELECT name FROM t GROUP BY name ORDER BY max(city) DESC", "Di Ada Bo Cy"),
        ("SELECT DISTINCT name FROM t ORDER BY (SELECT t.city ORDER BY 1 LIMIT 1)", "Cy Ada Bo Di"),
        ("SELECT name FROM (SELECT * FROM t ORDER BY city)", "Cy Ada Bo Di"),
    ],
)
def test_only_tied_rows_may_change_places(task, reference, orders):
    def score(names):
        values = ", ".join(f"('{name}')" for name in names.split())
        return task.score(instruction(reference, rows_sql=ROWS), f"VALUES {values}").score

    assert score(orders) == score(orders.replace("Ada Bo", "Bo Ada")) == 100
    assert score(" ".join(reversed(orders.split()))) == 0


def test_ties_are_found_in_a_compound_and_in_any_column_order(task):
    reference = "SELECT name, city FROM t WHERE age > 30 UNION SELECT name, city FROM t ORDER BY 2"
    row = instruction(reference, rows_sql=ROWS)
    assert task.score(row, "SELECT city, name FROM t ORDER BY city, name DESC").score == 100
    assert task.score(row, "SELECT city, name FROM t ORDER BY name").score == 0


@pytest.mark.parametrize(
    ("reference", "is_doubted"),
    [
        ("SELECT name FROM t ORDER BY city LIMIT 2", True),
        ("SELECT * FROM t ORDER BY city LIMIT 1 OFFSET 2", True),
        ("SELECT age FROM t WHERE name = (SELECT name FROM t ORDER BY length(city) LIMIT 1)", True),
        ("SELECT name FROM t WHERE age < 40 OR age > 50 ORDER BY length(city) LIMIT 1 OFFSET 1", True),
        ("SELECT name FROM t ORDER BY city LIMIT 3", False),
        ("SELECT city FROM t ORDER BY city LIMIT 2", False),
        ("SELECT name FROM t ORDER BY city, age LIMIT 2", False),
        ("SELECT name FROM t ORDER BY city", False),
    ],
)
def test_a_limit_through_a_tie_is_a_doubt(task, reference, is_doubted):
    doubts = task.doubts(instruction(reference, rows_sql=ROWS))
    assert any("cuts through a tie" in doubt for doubt in doubts) == is_doubted
