"""From source benchmarks to validated shards."""

from collections import Counter
from collections.abc import Iterator

import dagster as dg

from lostconv_assets.defs.markdown import verbatim
from lostconv_assets.instructions.validation import CHECKS, store_validation
from lostconv_assets.runner.launch import Launch
from lostconv_assets.sharding.stored import Verification
from lostconv_assets.tasks.registry import all_sources
from lostconv_assets.tasks.sources import Source, SourceAbsent

MOST_LISTED = 200
GUARD = "each_task_has_a_valid_row"
NO_DOUBTS = "no_row_is_in_doubt"
NONE_REJECTED = "no_row_failed_verification"


def _source_asset(source: Source) -> dg.AssetsDefinition:
    @dg.asset(name=source.name, group_name="sources", description=source.description)
    def benchmark(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
        if source not in launch.needed_sources:
            return dg.MaterializeResult(metadata={"status": "not needed by this run"})
        launch.fetch(source)
        try:
            n_rows = source.count_rows(launch.sources)
        except SourceAbsent as absent:
            return dg.MaterializeResult(metadata={"status": f"absent: {absent}"})
        folder = dg.MetadataValue.path(launch.sources.root / source.name)
        return dg.MaterializeResult(
            metadata={"status": "present", "dagster/row_count": n_rows, "folder": folder}
        )

    return benchmark


def _loaded(launch: Launch, *origins: str) -> dg.MaterializeResult[None]:
    sets = [each for each in launch.sets if each.origin in origins]
    tasks = Counter(instruction.task for each in sets for instruction in each.instructions)
    names = ", ".join(each.name for each in sets) or "none in this run"
    return dg.MaterializeResult(
        metadata={"sets": names, "dagster/row_count": tasks.total(), "by_task": dict(tasks)}
    )


sources = [_source_asset(source) for source in all_sources()]


@dg.asset(deps=sources, group_name="shards")
def released_shards(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
    """The sharded instructions that Laban et al. released, downloaded once."""
    return _loaded(launch, "released")


@dg.asset(group_name="shards")
def custom_shards(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
    """Your own instruction files, and the model-written starter set."""
    return _loaded(launch, "custom", "starter")


@dg.asset(
    deps=[released_shards, custom_shards, "generated_shards", *sources],
    group_name="shards",
    kinds={"parquet"},
    check_specs=[
        *(
            dg.AssetCheckSpec(name, asset="validated_shards", description=text)
            for name, text in CHECKS.items()
        ),
        dg.AssetCheckSpec(NO_DOUBTS, asset="validated_shards", description="Rows in doubt still run."),
        dg.AssetCheckSpec(
            NONE_REJECTED, asset="validated_shards", description="Reads stored verdicts; such rows still run."
        ),
        dg.AssetCheckSpec(GUARD, asset="validated_shards", description="Else nothing is run.", blocking=True),
    ],
)
def validated_shards(
    launch: dg.ResourceParam[Launch],
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Every instruction, checked by a Great Expectations suite. Bad rows are set aside with their reasons."""
    for _, validation in launch.validations:
        store_validation(validation, launch.home)
    rows = [row for _, validation in launch.validations for row in validation.rows]
    n_valid = sum(row.is_valid for row in rows)
    selected = {task: len(instructions) for task, instructions in launch.selection.items()}
    yield dg.MaterializeResult(
        metadata={"dagster/row_count": n_valid, "set_aside": len(rows) - n_valid, "selected": selected}
    )
    for name in CHECKS:
        yield _warning(
            name,
            [
                f"{row.instruction.instruction_id}: {row.problems[name]}"
                for row in rows
                if name in row.problems
            ],
        )
    yield _warning(
        NO_DOUBTS, [f"{row.instruction.instruction_id}: {' '.join(row.doubts)}" for row in rows if row.doubts]
    )
    stored = ((row, Verification.load(launch.home, row.instruction.instruction_hash)) for row in rows)
    yield _warning(
        NONE_REJECTED,
        [
            f"{row.instruction.instruction_id}: {found.detail}"
            for row, found in stored
            if found and found.verdict == "rejected"
        ],
    )
    yield dg.AssetCheckResult(check_name=GUARD, passed=launch.obstacle is None, description=launch.obstacle)


def _warning(check_name: str, findings: list[str]) -> dg.AssetCheckResult:
    listed = {"rows": verbatim("\n".join(findings[:MOST_LISTED]))} if findings else {}
    return dg.AssetCheckResult(
        check_name=check_name,
        passed=not findings,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"n_rows": len(findings), **listed},
    )


assets = [*sources, released_shards, custom_shards, validated_shards]
