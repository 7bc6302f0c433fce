"""The warehouse, with the two lists that every page needs."""

from collections.abc import Iterable
from functools import cached_property

from duckdb import DuckDBPyConnection

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.regression.sides import CHECK_SNAPSHOT
from lostconv_assets.report.names import grouped, named, with_traits
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row

RESULT_KEY = ("condition_id", "grading_id", "instruction_set")
SUBJECT_KEY = ("evaluation_id", "instruction_set")
FIRST_SETTINGS = ("full", "concat", "shuffle-concat", *(f"sharded-{n}" for n in range(2, 10)), "sharded")
HEADLINE_SETTINGS = ("full", "concat", "sharded")

RESULTS = f"""
    select
        metrics.*, assistant_id, model_id, temperature, user_temperature, max_tokens, system_prompt, plays_on,
        native_tools,
        left(sha256(to_json([system_prompt, extra_json])::varchar), 6) as setup,
        (condition_id, grading_id) not in (select (condition_id, grading_id) from evaluations)
            as is_superseded,
        condition_id in (
            select condition_id from evaluations semi join nightly_verdicts using (evaluation_id)
        ) or coalesce(regexp_full_match(metrics.snapshot, '{CHECK_SNAPSHOT.pattern}'), false) as is_sample
    from metrics join conditions using (condition_id)"""
MEMBERS = """
    select evaluation_id, protocol_id, condition_id, grading_id, instruction_set
    from evaluations join metrics using (condition_id, grading_id)
    order by all"""
IDENTITY = (
    *("origin", "model", "snapshot", "remedy", "assistant_id", "temperature", "max_tokens", "system_prompt"),
    *("user_mode", "user_model", "user_temperature", "plays_on", "labeller", "is_sample", "traits"),
    *("persona", "setup"),
)


def setting_order(setting: str) -> tuple[int, str]:
    return (FIRST_SETTINGS.index(setting) if setting in FIRST_SETTINGS else len(FIRST_SETTINGS), setting)


def key_of(row: Row, key: Iterable[str]) -> tuple[str, ...]:
    return tuple(row[column] for column in key)


class Source:
    def __init__(self, warehouse: DuckDBPyConnection, home: Home) -> None:
        self.warehouse, self.home = warehouse, home
        rows = [row | {"result_id": content_hash(key_of(row, RESULT_KEY))} for row in self.rows(RESULTS)]
        self.results = sorted(named(with_traits(rows), "result_id", "task", "setting"), key=_result_order)
        """The rows of `metrics`."""
        self._results = {key_of(row, RESULT_KEY): row for row in self.results}
        everything = [self._subject(members) for members in grouped(self.rows(MEMBERS), *SUBJECT_KEY)]
        self.evaluations = {key_of(each, SUBJECT_KEY): each for each in everything}
        """An evaluation on a set, with its `results`."""
        kept = _without_echoes([each for each in everything if not each["is_sample"]])
        self.subjects = sorted(
            named(kept, "subject_id"),
            key=lambda each: (
                bool(each["persona"]),
                bool(each["remedy"]),
                -each["n_completed"],
                each["name"],
            ),
        )
        """Those that are no night's or check's sample, named, the best measured first."""

    @cached_property
    def leaderboard(self) -> list[Row]:
        """The subjects that have a row in `leaderboard`, each with that row."""
        board = self.by_subject("leaderboard")
        return [board[each["subject_id"]][0] | each for each in self.subjects if each["subject_id"] in board]

    def rows(self, sql: str, parameters: Row | None = None) -> list[Row]:
        return fetch_rows(self.warehouse, sql, parameters)

    def relatives(self, subject: Row, **differences: object) -> list[Row]:
        """The evaluations of the same assistant on the same set that are like it, apart from these keys."""
        alike = ("assistant_id", "instruction_set", "protocol_id", "remedy")
        wanted = {key: subject[key] for key in alike} | differences
        return [each for each in self.evaluations.values() if wanted.items() <= each.items()]

    def result(self, row: Row) -> Row:
        return self._results[key_of(row, RESULT_KEY)]

    def by_result(self, table: str) -> dict[str, list[Row]]:
        """A table's rows under their `result_id`."""
        rows = self.rows(f"select columns(lambda name: name <> 'partition_id') from {table} order by all")
        marked = [row | {"result_id": self.result(row)["result_id"]} for row in rows]
        return {group[0]["result_id"]: group for group in grouped(marked, "result_id")}

    def by_subject(self, table: str) -> dict[str, list[Row]]:
        """A table's rows under their `subject_id`."""
        groups = grouped(self.rows(f"select * from {table} order by all"), *SUBJECT_KEY)
        return {content_hash(key_of(group[0], SUBJECT_KEY)): group for group in groups}

    def _subject(self, members: list[Row]) -> Row:
        results = sorted(
            map(self.result, members), key=lambda row: (row["task"], setting_order(row["setting"]))
        )
        # The single turns have no user and no remedy, and some tasks have no user model.
        lead = max(results, key=lambda row: (bool(row["user_model"]), row["user_mode"] != "none"))
        variants = {row["setting"] for row in results if row["origin"] == "imported"} - {*HEADLINE_SETTINGS}
        return (
            {key: members[0][key] for key in (*SUBJECT_KEY, "protocol_id")}
            | {key: lead[key] for key in IDENTITY}
            | {
                "subject_id": content_hash(key_of(members[0], SUBJECT_KEY)),
                "judge": max(row["judge"] or "" for row in results) or None,
                "native_tools": any(row["native_tools"] for row in results),
                "variant": ", ".join(sorted(variants)),
                "n_completed": sum(row["n_completed"] for row in results),
                "results": results,
            }
        )


def results_of(subjects: Iterable[Row], *settings: str) -> list[Row]:
    return [row for each in subjects for row in each["results"] if not settings or row["setting"] in settings]


def results_behind(row: Row, subject: Row) -> list[Row]:
    """The subject's results in the setting and tasks of a row that averages over tasks."""
    return [result for result in results_of([subject], row["setting"]) if result["task"] in row["tasks"]]


def _result_order(row: Row) -> tuple[object, ...]:
    alike = (row[key] or "" for key in ("model", "snapshot", "persona", "remedy", "instruction_set", "task"))
    return (row["is_sample"], *alike, setting_order(row["setting"]), row["name"])


def _without_echoes(subjects: list[Row]) -> list[Row]:
    """Single turns are shared, so an evaluation turns up on sets that only another one was run on."""
    kept = [each for each in subjects if each["user_mode"] != "none"]
    shown = {row["result_id"] for row in results_of(each for each in kept if each["remedy"] is None)}
    for each in subjects:
        if each["user_mode"] == "none" and (new := {row["result_id"] for row in each["results"]} - shown):
            shown |= new
            kept.append(each)
    return kept
