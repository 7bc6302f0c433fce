"""Addresses in the transcript browser."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import parse_qsl, urlencode

from lostconv_assets.store.tables import Row

BROWSER = "transcripts.html#"


def to_result(row: Row) -> str | None:
    """The instructions behind a row of `metrics`."""
    return _address(result=row["result_id"]) if row.get("result_id") else None


def to_instruction(row: Row) -> str:
    return _address(result=row["result_id"], instruction=row["instruction_hash"])


def to_figure(
    row: Row, key: str, results: Sequence[Row], paired: Iterable[Row] = (), is_cut: bool = False
) -> str | None:
    """The instructions behind `row[key]`, a mean over `results`, with what the list needs to agree with it.

    The figure rests on the instructions that also have a score in the `paired` results. `is_cut` says that
    it uses only the first runs of each.
    """
    if not results:
        return None
    tasks = {result["task"] for result in results}
    return _address(
        result=_ids(results),
        figure=None if row[key] is None else f"{row[key]:.3f}",
        n=row["n_instructions"],
        runs=row["runs_max"] if is_cut and row["runs_min"] == row["runs_max"] else None,
        paired=_ids(result for result in paired if result["task"] in tasks),
    )


def to_conversation(conversation_id: str, beside: str | None = None) -> str:
    return _address(conversation=conversation_id, beside=beside)


def conversations_at(link: str) -> Iterator[str]:
    """The ids that a link names, whose text the report must therefore hold."""
    if link.startswith(BROWSER):
        asked = parse_qsl(link.removeprefix(BROWSER))
        yield from (value for name, value in asked if name in ("conversation", "beside"))


def _ids(results: Iterable[Row]) -> str:
    return ",".join(dict.fromkeys(result["result_id"] for result in results))


def _address(**parts: object) -> str:
    return BROWSER + urlencode({name: value for name, value in parts.items() if value}, safe=",/")
