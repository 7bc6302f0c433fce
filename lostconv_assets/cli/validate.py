"""`lostconv validate`: names each bad record and its cause."""

from lostconv_assets.cli.terminal import err, out, plain
from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.home import Home
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import (
    CheckedInstruction,
    Validation,
    sources_needed,
    validate_set,
)
from lostconv_assets.prompts import Prompts
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources


def validate(paths: list[str]) -> int:
    """0 if every row is valid, 1 if any is set aside."""
    home = Home.from_environment()
    sources = Sources.from_environment(home)
    tasks = load_tasks(sources, Prompts())
    sets = [load_set(path, home) for path in paths]
    for source in sources_needed(sets, tasks):
        try:
            sources.fetch(source)
        except DownloadFailed as error:
            _warn(str(error))
    is_valid = True
    for instruction_set in sets:
        validation = validate_set(instruction_set, tasks, sources, home)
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


def _name(heading: str, colour: str, row: CheckedInstruction, findings: list[str]) -> None:
    out.print(
        _one_line(f"{heading}: {row.place}: {row.instruction.instruction_id}"), style=colour, soft_wrap=True
    )
    for finding in findings:
        out.print(f"  - {_one_line(finding)}", soft_wrap=True)


def _warn(message: str) -> None:
    err.print(f"Warning: {_one_line(message)}", style="yellow", soft_wrap=True)


def _one_line(text: str) -> str:
    return plain(text).replace("\n", "\\n")
