"""The night as an asset. It launches the job of `lostconv run` for each model in turn, on one budget.

The nightly package is imported only where it is used, since a plain run has no need of SciPy.
"""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.defs import conversations, instructions
from lostconv_assets.defs.markdown import verbatim
from lostconv_assets.defs.partitions import register
from lostconv_assets.defs.resources import Launcher
from lostconv_assets.errors import InputError
from lostconv_assets.runner.model_run import ModelRun

if TYPE_CHECKING:
    from lostconv_assets.regression.nights.history import Check

ASSET, JOB_NAME = "nights", "nightly"
NO_REGRESSION, ALL_JUDGED = "no_model_has_regressed", "every_model_has_a_verdict"
IDLE = {"status": f"not asked for: only the job `{JOB_NAME}` spends a night's budget"}
UP_TO_SCORES = [asset.key for asset in (*instructions.assets, *conversations.assets)]


@dg.asset(
    name=ASSET,
    group_name="nightly",
    config_schema={"date": dg.Field(str, is_required=False, description="YYYY-MM-DD; default: today.")},
    check_specs=[
        dg.AssetCheckSpec(NO_REGRESSION, asset=ASSET, description="None is below its pinned baseline."),
        dg.AssetCheckSpec(ALL_JUDGED, asset=ASSET, description="No fault or budget got in the way."),
    ],
)
def nights(
    context: dg.AssetExecutionContext, launcher: dg.ResourceParam[Launcher]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Samples of new and moving models, each with a verdict against the pinned baseline."""
    from lostconv_assets.defs.launches import execute
    from lostconv_assets.regression.nights.history import History
    from lostconv_assets.regression.nights.night import Night

    if context.job_name != JOB_NAME:
        past = History(launcher.home).checks
        yield dg.MaterializeResult(metadata=IDLE)
        yield from _results([check for check in past if check.night == past[-1].night])
        return
    day = _date(context.op_execution_context.op_config)
    night = launcher.night or Night(launcher.home, load_config(), launcher.watcher, day)

    def evaluate(run: ModelRun) -> None:
        register(context.instance, [run.assistant.model.name])
        execute(run, context.instance, UP_TO_SCORES, {"lostconv/night": str(night.date)})

    night.run(evaluate)
    yield dg.MaterializeResult(
        metadata={
            "night": str(night.date),
            "dagster/row_count": len(night.checks),
            "verdicts": verbatim("\n".join(check.summary for check in night.checks)),
            "calls": night.n_calls,
            "night_cost_usd": float(sum(check.cost_usd for check in night.checks)),
            **({"webhook": night.webhook_failure} if night.webhook_failure else {}),
        }
    )
    yield from _results(night.checks)


def _date(config: dict[str, str]) -> date | None:
    try:
        return date.fromisoformat(config["date"]) if "date" in config else None
    except ValueError:
        raise InputError("date: must be a date such as 2026-03-31") from None


def _results(checks: "list[Check]") -> Iterator[dg.AssetCheckResult]:
    for name, verdict, severity in (
        (NO_REGRESSION, "regressed", dg.AssetCheckSeverity.ERROR),
        (ALL_JUDGED, "no verdict", dg.AssetCheckSeverity.WARN),
    ):
        found = [check.summary for check in checks if check.verdict == verdict]
        listed = {"models": verbatim("\n".join(found))} if found else {}
        yield dg.AssetCheckResult(check_name=name, passed=not found, severity=severity, metadata=listed)
