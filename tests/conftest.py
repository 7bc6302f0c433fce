import gc
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from lostconv_assets.home import Home

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_collection_finish():
    # As the command line does: scanning the imported libraries for garbage again and again takes minutes.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public benchmark data is not at ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own state and working folder, and none of the user's settings."""
    for name in ("LOSTCONV_SOURCES", "LOSTCONV_CONFIG", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return Home.from_environment()


@pytest.fixture(scope="session")
def warm_home(tmp_path_factory):
    """Dagster's empty tables, and the validation results so far. Each takes a second to make."""
    from lostconv_assets.defs.instance import open_instance

    warm = Home(tmp_path_factory.mktemp("warm"))
    with open_instance(warm):
        (warm.cache / "validation").mkdir(parents=True)
    return warm


@pytest.fixture
def lostconv(capsys, warm_home):
    """Runs the real command line in this process. Tests that start it as a process begin with a cold home."""
    from lostconv_assets.cli.main import main

    def run(*arguments):
        home = Home.from_environment()
        is_run = arguments[0] == "run" and "--dry-run" not in arguments
        if is_run and not home.root.exists():
            shutil.copytree(warm_home.root, home.root)
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        if is_run and (home.cache / "validation").is_dir():
            shutil.copytree(home.cache / "validation", warm_home.cache / "validation", dirs_exist_ok=True)
        printed = capsys.readouterr()
        return SimpleNamespace(code=code, out=printed.out, err=printed.err)

    return run


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)
