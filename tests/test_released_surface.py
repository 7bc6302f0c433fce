"""Every name that the release offered still works. tests/released/make_surface.py listed them from its code.

A name may be added, but none in the list may be changed or removed.
"""

import json
import re
from pathlib import Path

import dagster as dg
import pytest

import lostconv_assets
from lostconv_assets.conversation.remedies.registry import remedies
from lostconv_assets.definitions import defs
from lostconv_assets.prompts import Prompts
from lostconv_assets.tasks.registry import task_classes
from tests.released import surface
from tests.support.provider import Provider

RELEASED = json.loads((Path(__file__).with_name("released") / "surface.json").read_text())
SMALL_RUN = ["run", "--model", "tested", "--instructions", "starter", "--limit", 1, "--runs", 1]


def lost(released, today):
    """The items of each released list that today's list of that name lacks."""
    assert released.keys() - today.keys() == set()
    return [(name, item) for name, items in released.items() for item in items if item not in today[name]]


def each(flag, values):
    return [part for value in values for part in (flag, value)]


@pytest.fixture
def tested():
    with Provider(lambda request: "The answer is 12.") as provider:
        Path("lostconv.toml").write_text(
            f'[models.tested]\nid = "hosted_vllm/m"\napi_base = "{provider.url}"'
        )
        yield


def test_commands_and_flags():
    assert lost(RELEASED["commands"], surface.commands()) == []


def test_jobs_schedules_sensors_assets_and_checks():
    assert lost(RELEASED["definitions"], surface.definitions()) == []


def test_keys_of_the_config_file(lostconv):
    lines = [line for header, keys in RELEASED["config_file"].items() for line in (header, *keys)]
    Path("lostconv.toml").write_text("\n".join(lines))
    result = lostconv("baseline")
    assert (result.code, result.err) == (0, "")

    Path("lostconv.toml").write_text("\n".join([*lines, "never_released = 1"]))
    assert "never_released" in lostconv("baseline").err


@pytest.mark.parametrize("job", [job for job, config in RELEASED["run_config"].items() if config])
def test_keys_of_the_run_config(job):
    config = RELEASED["run_config"][job]
    accepted = dg.validate_run_config(defs.resolve_job_def(job), config)
    # Dagster checks the config of a resource that the job does not use, and then drops it.
    for name in config["resources"].keys() & accepted["resources"].keys():
        assert config["resources"][name]["config"].items() <= accepted["resources"][name]["config"].items()


@pytest.mark.parametrize(("flag", "kind"), [("--experiment", "experiments"), ("--task", "tasks")])
def test_experiments_and_tasks_are_offered_in_place_of_an_unknown_one(lostconv, tested, flag, kind):
    result = lostconv(*SMALL_RUN, flag, "never-released", "--dry-run")
    assert result.code == 2
    assert set(RELEASED[kind]) - set(re.findall(r"[\w-]+", result.err)) == set()


def test_settings_remedies_and_prompts(lostconv, tested):
    for name, placeholders in RELEASED["prompts"].items():
        path = Path("prompts", f"{name}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(["Mine.", *("{{" + placeholder + "}}" for placeholder in placeholders)]))
    named = [*each("--setting", RELEASED["settings"]), *each("--remedy", RELEASED["remedies"])]
    result = lostconv(*SMALL_RUN, *named, "--task", "math", "--prompts", "prompts", "--dry-run")
    assert result.code == 0, result.err


@pytest.mark.warehouse_file
def test_tables_and_the_types_of_their_columns(lostconv, tested):
    assert lostconv(*SMALL_RUN, "--task", "math", "--setting", "full").code == 0
    today = {}
    for row in json.loads(lostconv("query", surface.COLUMNS, "--format", "json").out):
        today.setdefault(row["table_name"], []).append((row["column_name"], row["data_type"]))
    assert lost({table: columns.items() for table, columns in RELEASED["tables"].items()}, today) == []


@pytest.mark.parametrize("name", RELEASED["plugins"])
def test_what_a_plugin_imports(name):
    released, today = RELEASED["plugins"][name], surface.plugins()[name]
    assert set(today["required"]) <= set(released["required"])
    assert released["members"].keys() - today["members"].keys() == set()
    for member, parameters in released["members"].items():
        # Only parameters with a default may follow the released ones.
        pattern = re.escape(str(parameters)) + r"( \S+=)*"
        assert re.fullmatch(pattern, str(today["members"][member])), member


def test_names_that_only_a_second_process_or_package_would_use_are_in_the_source():
    source = "\n".join(path.read_text() for path in Path(lostconv_assets.__file__).parent.rglob("*.py"))
    names = [*RELEASED["variables"], RELEASED["worker_job"]]
    assert [name for name in names if not re.search(rf'("|def ){re.escape(name)}["(]', source)] == []


def test_plugins_are_looked_for_in_the_released_groups(monkeypatch):
    asked = []
    monkeypatch.setattr("lostconv_assets.registry.entry_points", lambda group: asked.append(group) or [])
    task_classes.__wrapped__()
    remedies(Prompts()).get("ask-first")
    assert set(RELEASED["entry_point_groups"]) == set(asked)
