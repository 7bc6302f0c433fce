"""The flags of `compare`, `baseline`, `check` and `nightly`."""

import argparse
from datetime import date

SIDE = "a name from `lostconv list`, such as MODEL[+REMEDY][@SNAPSHOT]"
SET = "a file or folder as it is now, or a set's name from `lostconv list`"


def add_compare_flags(compare: argparse.ArgumentParser) -> None:
    add = compare.add_argument
    add("a", metavar="A", help=f"{SIDE}; or baseline, for the one that is pinned for B")
    add("b", metavar="B", help=f"{SIDE}; exit 1 if it has regressed from A")
    add("--instructions", metavar="SET", help=SET)
    add("--task", dest="tasks", action="append", metavar="TASK", help="default: all")
    add("--common", action="store_true", help="where the instructions differ, use those that both have")
    add("--margin", type=float, metavar="POINTS", help="how small a change counts as none; default: 5")
    add("--format", dest="output_format", choices=["table", "json"], default="table")


def add_baseline_flags(baseline: argparse.ArgumentParser) -> None:
    add = baseline.add_argument
    add("name", nargs="?", metavar="EVALUATION", help=f"{SIDE}; leave it out to list what is pinned")
    add("--for", dest="pinned_for", metavar="NAME", help="pin it for one moving model or watch alone")
    add("--instructions", metavar="SET", help=SET)
    add("--accept-partial", action="store_true", help="pin a nightly sample or an unfinished run")
    add("--out", dest="path", metavar="FILE", help="write it to a file for `lostconv check`, and pin nothing")


def add_check_flags(check: argparse.ArgumentParser) -> None:
    add = check.add_argument_group("the check (--runs is the most for a case; default: 5)").add_argument
    add("--baseline", required=True, metavar="FILE", help="one that `lostconv baseline --out` wrote")
    add("--summary", metavar="FILE", help="write a Markdown summary here")
    add("--junit", metavar="FILE", help="write JUnit XML here")
    add("--min-performance", type=float, metavar="N", help="fail if SHARDED scores below N, of 100")
    add("--require-verdict", action="store_true", help="fail if the verdict is undecided")
    add("--margin", type=float, metavar="POINTS", help="how small a change counts as none; default: 5")
    add("--dry-run", action="store_true", help="print the most that it could spend, and call nothing")


def add_nightly_flags(nightly: argparse.ArgumentParser) -> None:
    add = nightly.add_argument
    add("--budget", type=float, metavar="USD", help="the most to spend on this date, over all models")
    add(
        "--date",
        dest="day",
        type=_day,
        metavar="YYYY-MM-DD",
        help="the night that it counts as; default: today",
    )
    add(
        "--dry-run",
        action="store_true",
        help="print the models that are due and the most they cost; call none",
    )


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("must be a date such as 2026-03-31") from None
