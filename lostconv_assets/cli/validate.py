"""`lostconv validate`: names each bad record and its cause."""

from lostconv_assets.cli.terminal import err, out
from lostconv_assets.home import Home
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import (
    CheckedInstruction,
    Validation,
    fetch_and_validate,
)
from lostconv_assets.text import plain


def validate(paths: list[str]) -> int:
    """0 if every row is valid, 1 if any is set aside."""
    home = Home.from_environment()
    is_valid = True
    for validation in fetch_and_validate([load_set(path, home) for path in paths], home, _warn):
        _report(validation)
        is_valid &= all(row.is_valid for row in validation.rows)
    return 0 if is_valid else 1


def _report(validation: Validation) -> None:
    for warning in validation.warnings:
        _warn(warning)
    set_aside = [row for row in validation.rows if not row.is_valid]
    in_doubt = [row for row in validation.rows if row.is_valid and row.doubts]
    for row in set_aside:
        _name("Set aside", "red", row, [f"{reason} ({check})" for check, reason in row.problems.items()])
    for row in in_doubt:
        _name("In doubt", "yellow", row, row.doubts)
    n_valid = len(validation.rows) - len(set_aside)
    counts = f"{n_valid} valid ({len(in_doubt)} in doubt), {len(set_aside)} set aside"
    out.print(_one_line(f"{validation.set_name}: {counts}"), style="bold", soft_wrap=True)


def _name(heading: str, colour: str, row: CheckedInstruction, reasons: list[str]) -> None:
    out.print(
        _one_line(f"{heading}: {row.place}: {row.instruction.instruction_id}"), style=colour, soft_wrap=True
    )
    for reason in reasons:
        out.print(f"  - {_one_line(reason)}", soft_wrap=True)


def _warn(message: str) -> None:
    err.print(f"Warning: {_one_line(message)}", style="yellow", soft_wrap=True)


def _one_line(text: str) -> str:
    return plain(text).replace("\n", "\\n")
