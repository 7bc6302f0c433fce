"""The two assets that write and verify shards. Both are idle unless configured."""

import dagster as dg

from lostconv_assets.defs.instructions import custom_shards, released_shards, sources
from lostconv_assets.sharding.shard_run import ShardRun

IDLE = {"status": "not asked for: see the config of the shard_run resource"}


@dg.asset(deps=sources, group_name="sharding")
def generated_shards(shard_run: dg.ResourceParam[ShardRun | None]) -> dg.MaterializeResult[None]:
    """Single-turn questions, segmented, rephrased, checked and reviewed."""
    if shard_run is None:
        return dg.MaterializeResult(metadata=IDLE)
    shard_run.generate()
    return _result(shard_run)


@dg.asset(deps=[generated_shards, released_shards, custom_shards], group_name="sharding")
def verified_shards(shard_run: dg.ResourceParam[ShardRun | None]) -> dg.MaterializeResult[None]:
    """Whether CONCAT and SHUFFLE-CONCAT reach 0.8 of FULL. It costs 30 conversations an instruction."""
    if shard_run is None or not shard_run.asked.verify:
        return dg.MaterializeResult(metadata=IDLE)
    shard_run.verify()
    return _result(shard_run)


@dg.asset_check(asset=verified_shards, blocking=True)
def no_instruction_is_undecided(shard_run: dg.ResourceParam[ShardRun | None]) -> dg.AssetCheckResult:
    """No fault, budget or interruption left an instruction without a verdict."""
    shortfall = shard_run.shortfall if shard_run else None
    return dg.AssetCheckResult(passed=shortfall is None, description=shortfall)


def _result(run: ShardRun) -> dg.MaterializeResult[None]:
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": run.n_kept,
            "yield": {f"{verdict}: {reason}": count for (verdict, reason), count in run.counts.items()},
            "report": dg.MetadataValue.path(run.report_path),
            "calls": run.spending.n_calls,
            "cost_usd": run.spending.known_cost_usd,
        }
    )


assets = [generated_shards, verified_shards]
