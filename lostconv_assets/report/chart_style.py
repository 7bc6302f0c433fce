"""What all charts share: the style, and the way to SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from lostconv_assets.report.exports import one_line
from lostconv_assets.report.palette import GREY, INK, RULE

WIDTH_INCHES = 5.5
"""The text width of most one-column papers."""

MOST_LINES = 6

STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name may hold a $
    "svg.fonttype": "none",  # text stays text, and can be edited
    "svg.hashsalt": "lostconv",  # the same data gives the same file
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.3,
}


@contextmanager
def canvas(height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # not the user's matplotlibrc
        matplotlib.rcParams.update(STYLE)
        # The reader's own fonts draw the text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure(figsize=(WIDTH_INCHES, height), layout="constrained")


def to_svg(figure: Figure) -> str:
    written = io.StringIO()
    figure.savefig(written, format="svg", metadata={"Date": None})
    return written.getvalue()


def add_legend(figure: Figure, entries: dict[str, Artist]) -> None:
    names = [label(name, 24) for name in entries]
    per_row = max(1, int(WIDTH_INCHES * 15) // (max(map(len, names)) + 6))
    figure.legend(entries.values(), names, loc="outside upper left", ncols=min(per_row, len(names)))


def label(text: str, width: int = 26) -> str:
    """Folded, since a cut could make two names one."""
    lines = [""]
    for piece in re.findall(rf"[^ /-]{{0,{width}}}[ /-]?", one_line(text)):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines[:MOST_LINES]) + "\N{HORIZONTAL ELLIPSIS}" * (
        len(lines) > MOST_LINES
    )
