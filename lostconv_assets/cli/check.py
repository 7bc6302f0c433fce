"""`lostconv check`: holds a fresh sample against a baseline file, for CI."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lostconv_assets.api.launcher import carry_out, prepare, validation_warnings
from lostconv_assets.cli.estimates import print_estimates
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.config.options import parse_options
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home, expand_home
from lostconv_assets.records import FULL_MARKS
from lostconv_assets.regression.checks import files
from lostconv_assets.regression.checks.baseline_file import BaselineFile
from lostconv_assets.regression.checks.check import Demands, findings_of
from lostconv_assets.regression.checks.findings import Findings
from lostconv_assets.regression.checks.fresh_sample import check_coverage, fresh_sample
from lostconv_assets.regression.sample import Sample
from lostconv_assets.regression.sides import JUDGED_SETTING
from lostconv_assets.runner.estimate import estimate
from lostconv_assets.store.connections import open_warehouse
from lostconv_assets.text import plain

MOST_PRINTED = 10


@dataclass(frozen=True)
class _Outputs:
    summary: Path | None
    junit: Path | None

    def write(self, findings: Findings) -> None:
        for path, render in ((self.summary, files.markdown), (self.junit, files.junit)):
            try:
                if path:  # in place, since a CI runner may hold the file that it named
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(render(findings), encoding="utf-8")
            except OSError as error:
                raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def check(
    models: list[str] | None,
    baseline: str,
    summary: str | None,
    junit: str | None,
    min_performance: float | None,
    require_verdict: bool,
    margin: float | None,
    dry_run: bool,
    **flags: Any,
) -> int:
    named = [expand_home(each) if each else None for each in (baseline, summary, junit)]
    if len({each.resolve() for each in named if each}) < len(list(filter(None, named))):
        raise InputError("--baseline, --summary and --junit must name different files.")
    outputs, name = _Outputs(*([None, None] if dry_run else named[1:])), ", ".join(models or ["the model"])
    # First, so that an earlier check's pass does not outlive a kill.
    outputs.write(Findings.without_a_verdict(name, "The check did not finish."))
    try:
        if min_performance is not None and not 0 <= min_performance <= FULL_MARKS:
            raise InputError("--min-performance must be from 0 to 100.")
        if min_performance and min_performance <= 1:
            raise InputError("--min-performance is on the scale of 0 to 100: write 80, not 0.8.")
        sample = _prepare(models, expand_home(baseline), margin, flags)
        with closing(sample.run) as run:
            if dry_run:
                estimates = {run.assistant.model.name: estimate(sample.plan, run.pool)}
                print_estimates(estimates, sample.launch.budget.limit_usd, out)
                out.print("That is the most. The check stops once its verdict is settled.")
                return 0
            run.check_models()
            list(carry_out(sample.launch, [run]))
        with open_warehouse(sample.launch.home) as warehouse:
            findings = findings_of(sample, Demands(min_performance, require_verdict), warehouse)
    except LostconvError as error:
        outputs.write(Findings.without_a_verdict(name, str(error)))
        raise
    _print(findings)
    outputs.write(findings)
    return int(findings.has_failed)


def _prepare(models: list[str] | None, path: Path, margin: float | None, flags: dict[str, Any]) -> Sample:
    config, baseline = load_config(), BaselineFile.read(path)
    if margin is not None and not 0 < margin <= FULL_MARKS:
        raise InputError("--margin must be above 0, and at most 100.")
    if flags["settings"] and JUDGED_SETTING not in flags["settings"]:
        raise InputError("A check judges the sharded setting alone, so --setting cannot leave it out.")
    if flags["no_wait"]:
        raise InputError("A check waits for its verdict, so it does not take --no-wait.")
    asked = config.complete(parse_options(flags))
    flags = flags | {"settings": [JUDGED_SETTING], "runs": flags["runs"] or config.nightly.max_runs}
    if not asked.instructions and (source := baseline.source(path)):
        flags["instructions"] = [source]
    launch, model_runs = prepare(models, flags, Home.from_environment(), config, TerminalWatcher())
    if len(model_runs) > 1:
        raise InputError("A check takes one model. Name it with --model.")
    for warning in validation_warnings(launch):
        launch.watcher.warn(warning)
    if launch.obstacle:
        raise InputError(launch.obstacle)
    settings = config.nightly.model_copy(
        update={"max_runs": flags["runs"], "margin": margin or config.nightly.margin}
    )
    sample = fresh_sample(launch, model_runs[0].assistant.model.name, baseline, path, settings)
    check_coverage(sample, any(flags[key] for key in ("limit", "tasks", "n_shards")))
    return sample


def _print(findings: Findings) -> None:
    lines = [f"{findings.cases_heading}:"] if findings.worse_cases else []
    for case in findings.worse_cases[:MOST_PRINTED]:
        lines.append(f"- {case.instruction_id} went {case.change} (lostconv show {case.conversation_id})")
        lines += [f"  - {reason}" for reason in case.reasons]
    if (n_more := len(findings.worse_cases) - MOST_PRINTED) > 0:
        lines.append(f"- And {n_more:,} more.")
    lines += [*findings.notes, *(f"{gate.name}: {gate.status}. {gate.message}" for gate in findings.gates)]
    for line in lines:  # each on one line, so that no quoted text can pass for a CI runner's command
        out.print(plain(line).replace("\n", " "), soft_wrap=True)
    out.print(f"{plain(findings.headline_around(findings.model))}.", style="bold", soft_wrap=True)
