"""The asset `validated_shards`, and its checks."""

from collections.abc import Iterator

import dagster as dg

from lostconv_assets.defs.metadata import columns_of
from lostconv_assets.defs.pages import page_url
from lostconv_assets.defs.steps import Event, checked, is_selected, materialized
from lostconv_assets.errors import LostconvError
from lostconv_assets.instructions import validation
from lostconv_assets.instructions.data_docs import data_docs_page
from lostconv_assets.runner.launch import Launch
from lostconv_assets.sharding.stored import Verification
from lostconv_assets.store.tables import INSTRUCTIONS

ASSET = "validated_shards"
EXPECTATIONS = [
    dg.AssetCheckSpec(name, asset=ASSET, description=f"{text} A row that fails is set aside.")
    for name, text in validation.CHECKS.items()
]
NO_DOUBTS = dg.AssetCheckSpec(
    "no_row_is_in_doubt",
    asset=ASSET,
    description="No instruction looks wrong, as when its shards lack a number that its question has. "
    "One that does still runs.",
)
NONE_REJECTED = dg.AssetCheckSpec(
    "no_row_failed_verification",
    asset=ASSET,
    description="No instruction was rejected by `verified_shards`. One that was still runs. The check is "
    "not evaluated if none has been verified.",
)
GUARD = dg.AssetCheckSpec(
    "each_task_has_a_valid_row",
    asset=ASSET,
    description="Each task that is asked for has a valid instruction. If not, nothing is run.",
    blocking=True,
)
CHECKS = [*EXPECTATIONS, NO_DOUBTS, NONE_REJECTED, GUARD]


def spec(deps: list[str]) -> dg.AssetSpec:
    return dg.AssetSpec(
        ASSET,
        deps=deps,
        group_name="shards",
        kinds={"parquet"},
        description="The instructions of a run, checked by a Great Expectations suite before any money is "
        "spent. Bad rows are set aside with their reasons. The row count is of the valid ones.",
        metadata=columns_of(INSTRUCTIONS),
        skippable=True,
    )


def is_asked_for(context: dg.AssetExecutionContext) -> bool:
    return is_selected(context, ASSET) or any(
        each.key in context.selected_asset_check_keys for each in CHECKS
    )


def validate(context: dg.AssetExecutionContext, launch: Launch) -> Iterator[Event]:
    for _, each in launch.validations:
        validation.store_validation(each, launch.home)
    rows = [row for _, each in launch.validations for row in each.rows]
    if is_selected(context, ASSET) and not launch.obstacle:
        n_valid = sum(row.is_valid for row in rows)
        selected = {task: len(instructions) for task, instructions in launch.selection.items()}
        counts = {"dagster/row_count": n_valid, "set_aside": len(rows) - n_valid, "selected": selected}
        yield materialized(context, ASSET, counts)

    pages = {
        f"Data Docs of {each.set_name}": page_url(launch.home, data_docs_page(each, launch.home))
        for _, each in launch.validations
    }
    for check in EXPECTATIONS if rows else []:
        links = {name: dg.MetadataValue.url(f"{url}#{check.name}") for name, url in pages.items()}
        failed = (row for row in rows if check.name in row.problems)
        findings = [f"{row.instruction.instruction_id}: {row.problems[check.name]}" for row in failed]
        yield checked(context, check, findings, **links)
    if rows:
        doubts = [f"{row.instruction.instruction_id}: {' '.join(row.doubts)}" for row in rows if row.doubts]
        yield checked(context, NO_DOUBTS, doubts)
    verified = [
        (row.instruction.instruction_id, found)
        for row in rows
        if (found := Verification.load(launch.home, row.instruction.instruction_hash))
    ]
    if verified:
        rejected = [f"{name}: {found.detail}" for name, found in verified if found.verdict == "rejected"]
        yield checked(context, NONE_REJECTED, rejected, n_verified=len(verified))
    yield checked(context, GUARD, [launch.obstacle] if launch.obstacle else [], dg.AssetCheckSeverity.ERROR)
    if launch.obstacle:
        raise LostconvError(launch.obstacle)
