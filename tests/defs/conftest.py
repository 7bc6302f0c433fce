"""Launches jobs as the UI does: from the code location's definitions, with nothing handed over."""

import shutil
from types import SimpleNamespace

import dagster as dg
import pytest

from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.jobs import build_definitions
from lostconv_assets.defs.partitions import register


@pytest.fixture
def instance(home, empty_history):
    shutil.copytree(empty_history, home.dagster)
    with open_instance(home) as instance:
        yield instance


def seen(instance, run_id):
    """What the run's page shows."""
    entries = instance.all_logs(run_id)

    def data(kind):
        events = (entry.dagster_event for entry in entries if entry.dagster_event)
        return [event.event_specific_data for event in events if event.event_type_value == kind]

    def by_asset(events):
        return {
            each.asset_key.to_user_string(): {name: entry.value for name, entry in each.metadata.items()}
            for each in events
        }

    return SimpleNamespace(
        run_id=run_id,
        status=instance.get_run_by_id(run_id).status.name,
        planned={each.asset_key.to_user_string() for each in data("ASSET_MATERIALIZATION_PLANNED")},
        green=by_asset(each.materialization for each in data("ASSET_MATERIALIZATION")),
        observed=by_asset(each.asset_observation for each in data("ASSET_OBSERVATION")),
        built={
            each.asset_key.to_user_string(): each.passed
            for each in data("ASSET_CHECK_EVALUATION")
            if each.check_name == "is_built"
        },
        checks={each.check_name: each.passed for each in data("ASSET_CHECK_EVALUATION")},
        failures=[
            each.user_failure_data.description if each.user_failure_data else each.error.to_string()
            for each in data("STEP_FAILURE")
        ],
        lines=[entry.user_message for entry in entries if not entry.dagster_event],
    )


@pytest.fixture
def launch(instance):
    """`job` names one, or lists assets and checks to select in the lineage; an empty list is all of it."""

    def launch(job, model=None, *, tags=None, run_config=None, definitions=None, **options):
        definitions = definitions or build_definitions()
        if isinstance(job, str):
            chosen = definitions.resolve_job_def(job)
        else:
            assets = {dg.AssetKey(each) for each in job if isinstance(each, str)}
            checks = {each for each in job if not isinstance(each, str)}
            chosen = definitions.resolve_implicit_global_asset_job_def().get_subset(
                asset_selection=assets, asset_check_selection=checks or None
            )
        register(instance, [model] if model else [])
        result = chosen.execute_in_process(
            run_config or ({"resources": {"launch": {"config": options}}} if options else {}),
            instance=instance,
            partition_key=model,
            tags=tags,
            raise_on_error=False,
        )
        return seen(instance, result.run_id)

    return launch
