"""The three assets that are partitioned by model."""

from collections.abc import Iterator

import dagster as dg

from lostconv_assets.defs.instructions import validated_shards
from lostconv_assets.defs.markdown import verbatim
from lostconv_assets.defs.partitions import models
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.outcome import MOST_CUT_OFF
from lostconv_assets.runner.summaries import describe_reuse, describe_spending, sample_transcript


@dg.asset(deps=[validated_shards], partitions_def=models, group_name="conversations", kinds={"parquet"})
def transcripts(model_run: dg.ResourceParam[ModelRun]) -> dg.MaterializeResult[None]:
    """Simulated conversations, graded as they are played. The assistant and the user are paid here."""
    model_run.simulate()
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": model_run.plan.n_conversations,
            "played": model_run.tally.n_played,
            "reused": model_run.tally.n_reused,
            "reuse": describe_reuse(model_run),
            "calls": model_run.spending.n_calls,
            "cost_usd": model_run.spending.known_cost_usd,
            "spending": describe_spending(model_run),
            "sample": verbatim(sample_transcript(model_run.plan)),
        }
    )


@dg.asset(
    deps=[transcripts],
    partitions_def=models,
    group_name="conversations",
    kinds={"parquet"},
    check_specs=[
        dg.AssetCheckSpec(
            "few_replies_are_cut_off",
            asset="extracted_answers",
            description=f"At most {MOST_CUT_OFF:.0%} of this run's replies reach the token limit.",
        )
    ],
)
def extracted_answers(
    model_run: dg.ResourceParam[ModelRun],
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """A label for each reply, and the answer of each attempt. It adds those that play did not need."""
    calls_before = model_run.spending.n_calls
    outcome = model_run.extract()
    cut_off = dg.AssetCheckResult(
        passed=outcome.cut_off_warning is None,
        severity=dg.AssetCheckSeverity.WARN,
        description=outcome.cut_off_warning,
        metadata={"n_cut_off": outcome.n_cut_off, "n_replies": outcome.n_replies},
    )
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": outcome.n_replies,
            "labels": dict(outcome.labels),
            "calls": model_run.spending.n_calls - calls_before,
            "run_cost_usd": model_run.spending.known_cost_usd,
        }
    )
    yield cut_off


@dg.asset(deps=[extracted_answers], partitions_def=models, group_name="conversations", kinds={"parquet"})
def scores(model_run: dg.ResourceParam[ModelRun]) -> dg.MaterializeResult[None]:
    """The score of each attempt, and how each conversation ended. It never calls the assistant."""
    statuses = model_run.score().statuses
    counts = {status: statuses[status] for status in ("completed", "failed", "unfinished", "skipped")}
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": statuses.total(),
            **counts,
            "run_cost_usd": model_run.spending.known_cost_usd,
        }
    )


assets = [transcripts, extracted_answers, scores]
