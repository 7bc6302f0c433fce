"""How warehouse values are shown in a table."""

from collections.abc import Callable
from dataclasses import replace

from lostconv_assets.report.blocks import Cell, Column
from lostconv_assets.report.palette import shade_of
from lostconv_assets.report.wording import MISSING, interval, lacks_interval, number, runs
from lostconv_assets.store.tables import Row

Link = Callable[[Row], str | None]


def own_link(row: Row) -> str | None:
    """For a row that a page has given its `link`."""
    return row.get("link")


def words(heading: str, key: str) -> Column:
    def show(row: Row) -> Cell:
        value = row[key]
        text = "; ".join(value) if isinstance(value, list) else str(MISSING if value is None else value)
        return Cell(text)

    return Column(heading, show, is_text=True)


def figure(
    heading: str, key: str, style: str = ".1f", unit: str = "", link: Link | None = None, group: str = ""
) -> Column:
    """With its interval, where the row has one."""

    def show(row: Row) -> Cell:
        if row.get(key) is None:
            return Cell(MISSING)
        limits = interval(row, key, style if "+" in style or style == ".2f" else ".0f")
        text, address = number(row[key], style) + unit, link(row) if link else None
        return Cell(text, limits, address, lacks_interval=lacks_interval(row, key))

    return Column(heading, show, group=group)


def count(heading: str, key: str, group: str = "") -> Column:
    return figure(heading, key, ",.0f", group=group)


def dollars(heading: str, key: str, sign: str = "", group: str = "") -> Column:
    def show(row: Row) -> Cell:
        amount = row[key]
        if amount is None:
            return Cell("unknown")
        digits = 2 if amount == 0 or abs(amount) >= 1 else 4 if abs(amount) >= 0.001 else 6
        return Cell(number(amount, f"{sign},.{digits}f"))

    return Column(heading, show, group=group)


def retention(setting: str, is_shaded: bool = True) -> Column:
    def show(row: Row) -> Cell:
        key = f"{setting}_retention"
        shade = shade_of(row.get(key)) if is_shaded else None
        return replace(figure("", key, ".0f").show(row), shade=shade)

    return Column(setting.upper(), show, group="% of FULL kept")


def setting(link: Link | None = None) -> Column:
    return Column("Setting", lambda row: Cell(row["setting"].upper(), link=link(row) if link else None), True)


def linked_words(heading: str, key: str, link: Link) -> Column:
    return Column(heading, lambda row: Cell(str(row[key]), link=link(row)), is_text=True)


MODEL = words("Model", "name")
TASK = words("Task", "task")
PASS_K = (figure("pass^k", "pass_k"), count("k", "k"))
SIZE = Column("n \N{MULTIPLICATION SIGN} runs", lambda row: Cell(size(row)))
UNSCORED = Column("Failed / unfinished", lambda row: Cell(f"{row['n_failed']:,} / {row['n_unfinished']:,}"))


def size(row: Row) -> str:
    return f"{row['n_instructions']:,} \N{MULTIPLICATION SIGN} {runs([row])}"
