"""Writes surface.json. Run it with the released code installed: `PYTHON -P tests/released/make_surface.py`.

It imports the release's internals to list their names, and reads the tables from home.tar.xz.
"""

import json
import re
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

import duckdb
from lostconv_assets.remedies import registry as remedies
from lostconv_assets.simulation.settings import SETTINGS

from lostconv_assets.config.models import ModelConfig
from lostconv_assets.config.nightly import Nightly, Watch
from lostconv_assets.config.options import Arm, Preset
from lostconv_assets.definitions import defs
from lostconv_assets.home import PACKAGE
from lostconv_assets.prompts import PLACEHOLDER, Prompts
from lostconv_assets.tasks import registry as tasks

sys.path.append(str(Path(__file__).parents[2]))

from tests.released import surface

FOLDER = Path(__file__).parent
BY_TYPE = {"string": '"name"', "integer": "2", "number": "0.5", "boolean": "true", "array": '["name"]'}
BY_KEY = {
    "api_base": '"http://localhost:8000/v1"',
    "cron": '"0 4 * * *"',
    "timezone": '"Europe/Paris"',
    "provider": '"anthropic"',
    "experiment": '"paper"',
    "labels": '"deciding"',
    "extra": "{ top_p = 0.9 }",
}
BY_DAGSTER_TYPE = {"String": "name", "Int": 2, "Float": 0.5, "Bool": True, "Array.String": ["name"]}


def lines(model, *left_out):
    return [
        f"{key} = {BY_KEY.get(key) or BY_TYPE[field.get('anyOf', [field])[0]['type']]}"
        for key, field in model.model_json_schema()["properties"].items()
        if key not in left_out
    ]


def config_file():
    """A lostconv.toml with every key."""
    preset = lines(Preset, "api_base", "api_key_env", "arms")
    return {
        "[models.hosted]": lines(ModelConfig, "callable", "version"),
        "[models.own]": ['callable = "module:Agent"', 'version = "1"'],
        "[defaults]": preset,
        "[experiments.name]": preset,
        "[[experiments.name.arms]]": lines(Arm),
        "[nightly]": lines(Nightly),
        "[watch.listed]": lines(Watch, "id", "callable", "version"),
    }


def run_config(job):
    """A run config with every key of the job's resources and ops."""

    def sample(kind):
        if hasattr(kind, "fields"):
            values = {name: sample(field.config_type) for name, field in kind.fields.items()}
            return {name: value for name, value in values.items() if value}
        return BY_DAGSTER_TYPE.get(kind.key)

    whole = sample(defs.resolve_job_def(job).run_config_schema.config_type)
    return {part: whole[part] for part in ("resources", "ops") if part in whole}


def tables():
    found = {}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(FOLDER / "home.tar.xz") as archive:
        archive.extract("home/lostconv.duckdb", folder, filter="data")
        with duckdb.connect(Path(folder, "home/lostconv.duckdb"), read_only=True) as warehouse:
            for table, column, kind in warehouse.sql(surface.COLUMNS).fetchall():
                found.setdefault(table, {})[column] = kind
    return found


def main():
    source = "\n".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    prompts = sorted(Prompts().starting_with("").items())
    released = {
        "commands": surface.commands(),
        "config_file": config_file(),
        "run_config": {job: run_config(job) for job in surface.definitions()["jobs"]},
        "experiments": list(tomllib.loads((PACKAGE / "experiments.toml").read_text())),
        "settings": list(SETTINGS),
        "tasks": list(tasks.task_classes()),
        "remedies": [remedy.name for remedy in remedies.BUILT_IN],
        "prompts": {name: sorted(set(PLACEHOLDER.findall(text))) for name, text in prompts},
        "variables": sorted(set(re.findall(r'"(LOSTCONV_\w+)"', source))),
        "entry_point_groups": [tasks.ENTRY_POINT_GROUP, remedies.ENTRY_POINT_GROUP],
        "worker_job": re.search(r"def (evaluate_on_\w+)", source)[1],
        "definitions": surface.definitions(),
        "plugins": surface.plugins(),
        "tables": tables(),
    }
    (FOLDER / "surface.json").write_text(json.dumps(released, indent=1) + "\n")


if __name__ == "__main__":
    main()
