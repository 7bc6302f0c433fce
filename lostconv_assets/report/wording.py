"""Numbers and captions in words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from lostconv_assets.report.loss import TOO_FEW, has_enough_instructions, shown_limits
from lostconv_assets.store.tables import Row

MISSING = "\N{EN DASH}"
NO_INTERVAL = f"{TOO_FEW}, so a figure that rests on fewer is shown without one."
WIDEST_RATIO = 200
"""Beyond this percentage, the upper limit of a ratio says nothing."""
LONGEST_NAME_PART = 70


def number(value: float, style: str = ".1f") -> str:
    sign, rest = ("+", style[1:]) if style.startswith("+") else ("", style)
    return format(value, f"{sign}z{rest}").replace("-", "\N{MINUS SIGN}")


def interval(row: Row, key: str, style: str = ".0f") -> str:
    """Empty if the row has none, or rests on too few instructions."""
    if not (limits := shown_limits(row, key)):
        return ""
    low, high = limits
    if low < 0 or "+" in style:
        return f"{number(low, style)} to {number(high, style)}"
    upper = f" to over {WIDEST_RATIO}" if high > WIDEST_RATIO else f"\N{EN DASH}{number(high, style)}"
    return number(low, style) + upper


def lacks_interval(row: Row, key: str) -> bool:
    return row.get(f"{key}_low") is not None and not has_enough_instructions(row)


def too_few(rows: Iterable[Row]) -> str:
    """For a chart's caption: a sentence and a space if some of these rows are drawn with no interval."""
    return "" if all(map(has_enough_instructions, rows)) else f"{NO_INTERVAL} "


def points(change: float) -> str:
    """Without its sign."""
    return f"{abs(change):.1f} points"


def file_name(*parts: str) -> str:
    """Words that are safe in a file's name, an address and a LaTeX label. Other scripts are dropped."""
    plain = (unicodedata.normalize("NFKD", part).encode("ascii", "ignore").decode() for part in parts)
    words = (re.sub(r"[^a-z0-9]+", "-", part.lower())[:LONGEST_NAME_PART].strip("-") for part in plain)
    return "-".join(filter(None, words))


def set_name(row: Row) -> str:
    """Without the hash of the file's content."""
    return str(row["instruction_set"].partition("@")[0])


def joined(names: Sequence[str], most: int = 3) -> str:
    """As in a sentence: "a, b and c", or "a, b, c and 4 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values))) or "none"


def runs(rows: Sequence[Row]) -> str:
    bounds = [row[bound] for row in rows if row["runs_max"] for bound in ("runs_min", "runs_max")] or [0]
    return "\N{EN DASH}".join(dict.fromkeys(map(str, (min(bounds), max(bounds)))))


def user_of(row: Row) -> str:
    going_on = " (going on after a right answer)" if row["plays_on"] else ""
    if not row["user_model"]:
        return "none (one turn)" if row["user_mode"] == "none" else f"{row['user_mode']}{going_on}"
    temperature = "" if row["user_temperature"] is None else f" at temperature {row['user_temperature']:g}"
    kind = "" if row["user_mode"] == "model" else f"{row['user_mode']}, "
    persona = f" as {row['persona']}" if row["persona"] else ""
    return f"{kind}played by {row['user_model']}{temperature}{persona}{going_on}"


def grading_of(*rows: Row) -> str:
    judges = listed(row["judge"] for row in rows if row["judge"])
    return listed(map(_labels, rows)) + ("" if judges == "none" else f", judge: {judges}")


def _labels(row: Row) -> str:
    labeller = row["labeller"] or "unknown"
    if row["origin"] == "imported":
        return "labels from the log" + labeller.removeprefix("logged").replace(":", " by", 1)
    return f"labels by {labeller}"


def provenance(results: Sequence[Row], shown: Sequence[Row] = ()) -> str:
    """The end of every caption: how these rows of `metrics` were measured.

    `shown` gives the tasks and runs instead, where a figure rests on only some of their instructions.
    """
    sized = shown or results
    native = {row["task"]: f"{row['task']} with native tools" for row in results if row["native_tools"]}
    as_text = {row["task"] for row in results if not row["native_tools"]}
    names = {task for row in sized for task in row.get("tasks") or [row.get("task")] if task}
    tasks = listed([*(native.get(task, task) for task in names), *(names & as_text)])
    # A single turn has no user, and is an attempt whoever labels it.
    talks = [row for row in results if row["user_mode"] != "none"] or results
    failed, unfinished, skipped, all_empty = (
        sum(row[key] for row in {row["result_id"]: row for row in results}.values())
        for key in ("n_failed", "n_unfinished", "n_skipped", "n_all_empty")
    )
    return (
        f"Tasks: {tasks}. Instructions: {listed(row['instruction_set'] for row in results)}. "
        f"Runs of each: {runs(sized)}. User: {listed(map(user_of, talks))}. "
        f"Grading: {grading_of(*talks)}. "
        f"Without a score: {failed:,} failed, {unfinished:,} unfinished"
        + (f", {skipped:,} skipped." if skipped else ".")
        + (f" Scored, but with only empty replies: {all_empty:,}." if all_empty else "")
    )
