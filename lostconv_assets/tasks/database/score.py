"""Scores a query by the rows that it returns."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from lostconv_assets.errors import Fault
from lostconv_assets.tasks.database.equality import same_ranked_rows, same_rows
from lostconv_assets.tasks.database.execution import Database, QueryFailed, Row, run_query
from lostconv_assets.tasks.database.sorts import deciding_sort
from lostconv_assets.tasks.database.syntax import as_run, without_outer_distinct
from lostconv_assets.tasks.database.ties import ranks

REFERENCE_RESULTS_KEPT = 8192


class Scorer:
    def __init__(self) -> None:
        self._rows = lru_cache(REFERENCE_RESULTS_KEPT)(run_query)
        self._ranks = lru_cache(REFERENCE_RESULTS_KEPT)(ranks)

    def is_right(self, answer: str, reference: str, databases: Sequence[Database]) -> bool:
        """As written, or with the outermost DISTINCT dropped from both, since questions seldom settle it.

        Raises `Fault` where a database or the reference does not work.
        """
        if not databases:
            raise Fault("There is no database to run the query on.")
        written = as_run(answer), as_run(reference)
        if all(self._agrees(each, *written, self.reference_rows(each, reference)) for each in databases):
            return True
        loose = without_outer_distinct(written[0]), without_outer_distinct(written[1])
        with suppress(QueryFailed):  # with its repeats, the reference can pass a limit
            return loose != written and all(
                self._agrees(each, *loose, self._rows(each, loose[1])) for each in databases
            )
        return False

    def reference_rows(self, database: Database, reference: str) -> list[Row]:
        try:
            return self._rows(database, as_run(reference))
        except QueryFailed as error:
            raise Fault(f"reference_sql fails on {database}: {error}.") from None

    def _agrees(self, database: Database, answer: str, reference: str, expected: list[Row]) -> bool:
        try:
            found = run_query(database, answer, max_rows=len(expected))
        except QueryFailed:
            return False
        if not same_rows(expected, found, is_ordered=False):
            return False
        if deciding_sort(reference) is None or same_rows(expected, found, is_ordered=True):
            return True
        return same_ranked_rows(expected, found, self._ranks(database, reference, len(expected)))
