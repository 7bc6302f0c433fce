"""What a page is made of. Every string is plain text; each output escapes it in its own way."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from lostconv_assets.report.loss import Tone
from lostconv_assets.report.wording import NO_INTERVAL
from lostconv_assets.store.tables import Row

MOST_ROWS_ON_A_PAGE = 400


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""
    """Set smaller, such as an interval."""
    link: str | None = None
    hint: str = ""
    shade: str | None = None
    """A key of `palette.SHADES`."""
    lacks_interval: bool = False
    """Its figure has one, but rests on too few instructions to show it."""


@dataclass(frozen=True)
class Column:
    heading: str
    show: Callable[[Row], Cell]
    is_text: bool = False
    group: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    """Of its exported files. It comes from `wording.file_name`, or holds no user's text."""
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    data: Sequence[Row] = ()
    """What CSV and Parquet hold, where `rows` are a pivot of it."""
    is_folded: bool = False
    has_legend: bool = False

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[column.show(row) for column in self.columns] for row in self.rows]

    @property
    def full_caption(self) -> str:
        lacks_intervals = any(cell.lacks_interval for row in self.cells for cell in row)
        return f"{NO_INTERVAL} {self.caption}" if lacks_intervals else self.caption

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each heading over several columns, with its width. Empty if there is none."""
        spans = [(name, len(list(same))) for name, same in groupby(column.group for column in self.columns)]
        return spans if any(name for name, _ in spans) else []


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    svg: str

    @property
    def size(self) -> list[int]:
        """In a page's pixels, at which its text is as large as the page's."""
        return [
            round(1.4 * float(points))
            for points in re.findall(r'(?:width|height)="([\d.]+)pt"', self.svg)[:2]
        ]


@dataclass(frozen=True)
class Pair:
    """Side by side where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Note:
    text: str
    link: str | None = None


@dataclass(frozen=True)
class Terms:
    meanings: Mapping[str, str]

    def __or__(self, other: "Terms") -> "Terms":
        return Terms({**self.meanings, **other.meanings})


@dataclass(frozen=True)
class Answer:
    """A conclusion, with which a page opens."""

    claim: str
    detail: str = ""
    tone: Tone = "none"
    link: str | None = None
    link_text: str = ""


@dataclass(frozen=True)
class Empty:
    reason: str
    command: str

    @classmethod
    def until_run(cls, reason: str, options: str = "") -> "Empty":
        """For what `lostconv run` would fill, given these options."""
        return cls(reason, f"lostconv run --model MODEL {options}".rstrip())


@dataclass(frozen=True)
class Finding:
    name: str
    claim: str
    """Goes on from the name."""
    certainty: str
    basis: str
    headline: str
    tone: Tone
    bars: Sequence[tuple[str, float]]
    link: str


@dataclass(frozen=True)
class Findings:
    heading: str
    findings: Sequence[Finding]
    is_folded: bool = False


Block = Table | Chart | Pair | Note | Empty | Findings | Terms


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    intro: str
    blocks: Sequence[Block]
    conclusion: str = ""
    """What its figures show. It comes before the intro."""


@dataclass(frozen=True)
class Page:
    file: str
    title: str
    lede: str
    sections: Sequence[Section]
    answers: Sequence[Answer] = ()
    tab: str | None = None
    """The file of the tab that it is under, if that is not its own."""
    choices: Sequence[tuple[str, str]] = ()
    """The file and name of the same page for each model."""
    is_tab: bool = False
    """Whether the tab opens on this one of them."""
