"""The night as an asset. It launches the job of `lostconv run` for each model in turn, on one budget.

The nightly package is imported only where it is used, since a plain run has no need of SciPy.
"""

from collections.abc import Callable, Iterator
from datetime import date
from typing import TYPE_CHECKING

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.defs import conversations, instructions
from lostconv_assets.defs.execution import execute_job
from lostconv_assets.defs.markdown import verbatim
from lostconv_assets.defs.partitions import register
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.watcher import Watcher

if TYPE_CHECKING:
    from lostconv_assets.regression.nights.history import Check
    from lostconv_assets.regression.nights.night import Night

ASSET, JOB_NAME = "nights", "nightly"
NO_REGRESSION, ALL_JUDGED = "no_model_has_regressed", "every_model_has_a_verdict"
IDLE = {"status": f"not asked for: only the job `{JOB_NAME}` spends a night's budget"}
UP_TO_SCORES = [asset.key for asset in (*instructions.assets, *conversations.assets)]


def night_asset(
    job_of: Callable[[ModelRun], dg.JobDefinition], prepared: "Night | None"
) -> dg.AssetsDefinition:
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
        context: dg.AssetExecutionContext, watcher: dg.ResourceParam[Watcher]
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        """Samples of new and moving models, each with a verdict against the pinned baseline."""
        from lostconv_assets.regression.nights.history import History
        from lostconv_assets.regression.nights.night import Night

        if context.job_name != JOB_NAME:
            past = History(Home.from_environment()).checks
            yield dg.MaterializeResult(metadata=IDLE)
            yield from _results([check for check in past if check.night == past[-1].night])
            return
        night = prepared or Night(load_config(), watcher, _date(context.op_execution_context.op_config))

        def evaluate(run: ModelRun) -> None:
            name, tags = run.assistant.model.name, {"lostconv/night": str(night.date)}
            resources = {"launch": {"config": run.launch.options.model_dump(exclude_none=True)}}
            register(context.instance, [name])
            execute_job(job_of(run), context.instance, resources, name, UP_TO_SCORES, tags)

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

    return nights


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
