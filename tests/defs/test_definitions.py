"""The code location, as a newcomer reads it."""

import re
from pathlib import Path

import lostconv_assets
from lostconv_assets.definitions import defs


def test_every_asset_check_job_schedule_and_sensor_has_a_description_without_flags():
    repository = defs.get_repository_def()
    graph = repository.asset_graph
    described = [
        *graph.asset_nodes,
        *map(graph.get_check_spec, graph.asset_check_keys),
        *(job for job in repository.get_all_jobs() if not job.name.startswith("__")),
        *repository.schedule_defs,
        *repository.sensor_defs,
    ]
    assert [each for each in described if not each.description or " --" in each.description] == []


def test_one_file_imports_from_dagsters_private_modules():
    private = re.compile(r"\bdagster\w*(\.\w+)*\._|from dagster[\w.]* import [^\n]*\b_")
    files = Path(lostconv_assets.__file__).parent.rglob("*.py")
    assert [path.name for path in files if private.search(path.read_text())] == ["dagster_private.py"]
