"""From source benchmarks to validated shards.

They are one step, since Dagster would skip all that follows an asset which a run has no need of.
"""

from collections.abc import Iterator

import dagster as dg

from lostconv_assets.defs import sharding, validation
from lostconv_assets.defs.resources import LaunchConfig, Launcher, ShardConfig, Warehouse
from lostconv_assets.defs.steps import Event, explaining_failure, is_selected, materialized
from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import InstructionSet, load_set
from lostconv_assets.runner.launch import Launch
from lostconv_assets.tasks.registry import all_sources
from lostconv_assets.tasks.sources import Source, SourceAbsent

SOURCES = {source.name: source for source in all_sources()}
ORIGINS = {"released_shards": ("released",), "custom_shards": ("custom", "starter", "first-look")}
SPECS = [
    *(
        dg.AssetSpec(
            name,
            group_name="sources",
            description=f"{source.description} A run downloads it only if its instructions need it.",
            skippable=True,
        )
        for name, source in SOURCES.items()
    ),
    dg.AssetSpec(
        "released_shards",
        deps=list(SOURCES),
        group_name="shards",
        description="The instructions that Laban et al. released. Each is a task cut into shards: small "
        "pieces that a simulated user gives one turn at a time. They are downloaded once.",
        skippable=True,
    ),
    dg.AssetSpec(
        "custom_shards",
        group_name="shards",
        description="Your own files of sharded instructions, or one of our small model-written sets. Name "
        "them under `instructions` in the launchpad.",
        skippable=True,
    ),
    *sharding.specs(list(SOURCES)),
    validation.spec(["instruction_sets"]),
]
# Dagster asks for no materialization of an external parent. Any other that is unused gets a warning.
instruction_sets = dg.AssetSpec(
    "instruction_sets",
    deps=[*ORIGINS, sharding.GENERATED, *SOURCES],
    group_name="shards",
    description="The sets that the last run chose under `instructions`, with the benchmarks that they need. "
    "Each run loads these itself, so there is nothing to materialize first.",
)


@dg.multi_asset(specs=SPECS, check_specs=[*validation.CHECKS, sharding.NONE_UNDECIDED], can_subset=True)
def prepare_instructions(
    context: dg.AssetExecutionContext,
    launch: LaunchConfig,
    shard_run: ShardConfig,
    launcher: dg.ResourceParam[Launcher],
    lostconv_warehouse: Warehouse,
) -> Iterator[Event]:
    with explaining_failure(context):
        validates = validation.is_asked_for(context)
        yield from sharding.shard(context, shard_run, launcher, lostconv_warehouse, is_optional=validates)
        if not (validates or is_selected(context, *SOURCES, *ORIGINS)):
            return
        if launcher.model_run:
            prepared = launcher.model_run.launch
        else:
            prepared = launcher.launch(launch.options(), context.run)
        if validates:
            yield from _used_by(prepared, context)
            yield from validation.validate(context, prepared)
        else:
            yield from _asked_for(prepared, context)


def _used_by(launch: Launch, context: dg.AssetExecutionContext) -> Iterator[Event]:
    """The benchmarks and sets that validation reads, and no others."""
    for source in launch.needed_sources:
        launch.fetch(source)
        try:
            yield _source(source, launch, context)
        except SourceAbsent as absent:  # validation decides what that costs
            yield dg.AssetObservation(source.name, metadata={"absent": str(absent)})
    for name, origins in ORIGINS.items():
        if sets := [each for each in launch.sets if each.origin in origins]:
            yield _sets(name, sets, context)
    yield _sets("instruction_sets", launch.sets, context)


def _asked_for(launch: Launch, context: dg.AssetExecutionContext) -> Iterator[Event]:
    """What is materialized for its own sake is fetched, whether or not a run needs it."""
    for source in (each for name, each in SOURCES.items() if is_selected(context, name)):
        launch.sources.fetch(source)
        yield _source(source, launch, context)
    if is_selected(context, "released_shards"):
        yield _sets("released_shards", [load_set("released", launch.home)], context)
    if is_selected(context, "custom_shards"):
        if not (sets := [each for each in launch.sets if each.origin in ORIGINS["custom_shards"]]):
            raise InputError("No file of your own is named under --instructions.")
        yield _sets("custom_shards", sets, context)


def _source(source: Source, launch: Launch, context: dg.AssetExecutionContext) -> Event:
    folder = dg.MetadataValue.path(launch.sources.root / source.name)
    n_rows = source.count_rows(launch.sources)
    return materialized(context, source.name, {"dagster/row_count": n_rows, "folder": folder})


def _sets(name: str, sets: list[InstructionSet], context: dg.AssetExecutionContext) -> Event:
    sizes = {each.name: len(each.instructions) for each in sets}
    return materialized(context, name, {"dagster/row_count": sum(sizes.values()), "sets": sizes})
