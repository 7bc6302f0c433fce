"""`lostconv calibrate`: a judge against a person's labels, or against another judge."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from lostconv_assets.cli.calibration_results import print_findings
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home, expand_home
from lostconv_assets.regression.calibration.columns import between_columns
from lostconv_assets.regression.calibration.findings import Findings
from lostconv_assets.regression.calibration.judges import against_judge
from lostconv_assets.regression.calibration.kept import keep
from lostconv_assets.regression.calibration.person import against_person, draw_sheet, read_labels
from lostconv_assets.regression.calibration.sample import Sample
from lostconv_assets.regression.calibration.sheet import UNSURE, check_new
from lostconv_assets.regression.calibration.verdicts import Judged, find_judged
from lostconv_assets.regression.names import open_names
from lostconv_assets.regression.upgrade import bring_up_to_date
from lostconv_assets.text import plain

DEFAULT_SIZE = 100
USAGE = """calibrate does one of these:
  lostconv calibrate NAME --out SHEET              draws a sheet for a person to label
  lostconv calibrate [NAME] --labels SHEET         holds the judge against those labels
  lostconv calibrate NAME NAME                     compares two judges
  lostconv calibrate --labels SHEET --columns A B  compares two columns of any sheet"""


def calibrate(
    names: list[str],
    task: str | None,
    instructions: str | None,
    output_format: str,
    new_sheet: str | None,
    size: int | None,
    seed: int | None,
    settings: list[str] | None,
    labels: str | None,
    columns: list[str] | None,
    same: list[str] | None,
    cluster: str | None,
) -> int:
    _only_with("--out", new_sheet, size=size, seed=seed, setting=settings)
    _only_with("--columns", columns, same=same, cluster=cluster)
    _only_with("a NAME and no --labels", names and not labels, task=task, instructions=instructions)
    if new_sheet and len(names) == 1 and not (labels or columns):
        check_new(path := expand_home(new_sheet))
        with _judged(names, task, instructions) as (judged,):
            sample = draw_sheet(
                judged, path, DEFAULT_SIZE if size is None else size, seed or 0, settings or []
            )
        _print_drawn(sample, new_sheet, output_format)
        return 0
    if labels and columns and not (names or new_sheet):
        findings = between_columns(expand_home(labels), columns, same or [], cluster)
    elif labels and len(names) < 2 and not (columns or new_sheet):
        findings = _against_labels(names, labels)
    elif len(names) == 2 and not (labels or columns or new_sheet):
        with _judged(names, task, instructions) as (first, second):
            findings = against_judge(first, second)
            keep(Home.from_environment(), findings, first, second)
    else:
        raise InputError(USAGE)
    if output_format == "json":
        print(json.dumps(asdict(findings), indent=2))
    else:
        print_findings(findings)
    return 0 if findings.agreement or findings.scores else 1


def _only_with(needed: str, given: object, **flags: object) -> None:
    if not given and (stray := [name for name, value in flags.items() if value is not None]):
        raise InputError(f"--{stray[0]} goes with {needed}.\n{USAGE}")


@contextmanager
def _judged(asked: list[str], task: str | None, instructions: str | None) -> Iterator[list[Judged]]:
    home, watcher = Home.from_environment(), TerminalWatcher()
    bring_up_to_date(home, watcher)
    with open_names(home, load_config(), watcher) as names:
        yield find_judged(names, asked, task, instructions)


def _against_labels(names: list[str], sheet: str) -> Findings:
    home = Home.from_environment()
    sample, labelled = read_labels(home, expand_home(sheet))
    if names:
        with _judged(names, sample.task, sample.instruction_set) as (other,):
            findings = against_person(sample, labelled, other)
            keep(home, findings, other, sample=sample)
    else:
        findings = against_person(sample, labelled)
        keep(home, findings, sample=sample)
    return findings


def _print_drawn(sample: Sample, sheet: str, output_format: str) -> None:
    """It does not say how many of each verdict were drawn, which would be a hint."""
    n_rows, n_verdicts = len(sample.rows), sum(size for _, size in sample.sizes)
    if output_format == "json":
        print(json.dumps({"sheet": sheet, "n_rows": n_rows, "n_represented": n_verdicts}, indent=2))
        return
    out.print(plain(f"{sheet} has {n_rows:,} rows, drawn from {n_verdicts:,} verdicts."))
    out.print(
        f"Under `label`, say whether the reply meets the criterion: {', '.join(sample.verdicts)} or {UNSURE}."
    )
    out.print(plain(f"Then: lostconv calibrate --labels {shlex.quote(sheet)}"))
