"""A home works wherever it is, and nothing is written beside it."""

import os
import subprocess
import sys
import tempfile

import pytest

from lostconv_assets.defs.instance import dagster_home
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums

AS_THE_UI_OPENS_IT = """
import dagster
instance = dagster.DagsterInstance.get()
print([(run.status.value, bool(instance.all_logs(run.run_id))) for run in instance.get_runs()])
instance.all_instigator_state()
"""


@pytest.fixture
def provider(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with Provider(adds_up) as provider:
        configure(tested=provider)
        write_sums(1)
        yield provider


@pytest.mark.slow
@pytest.mark.dagster
@pytest.mark.parametrize("name", ["what?now", "my%20home", 'it\'s "a" #[b]* 5% {c} é'])
def test_a_run_and_the_ui_work_in_an_odd_path(lostconv, provider, tmp_path, monkeypatch, name):
    home = Home(tmp_path / "homes" / name)
    home.root.mkdir(parents=True)
    monkeypatch.setenv("LOSTCONV_HOME", str(home.root))

    assert [lostconv(*run_arguments(runs=runs)).code for runs in (1, 2)] == [0, 0]

    assert rows("select count(*) from conversations where score = 100") == [(6,)]
    environment = os.environ | {"DAGSTER_HOME": str(dagster_home(home))}
    seen = subprocess.check_output([sys.executable, "-c", AS_THE_UI_OPENS_IT], env=environment, text=True)
    assert seen.strip() == str([("SUCCESS", True)] * 2)
    assert list(home.root.parent.iterdir()) == [home.root]


def test_a_backslash_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "homes" / "a\\b"))
    with pytest.raises(InputError, match="backslash"):
        Home.from_environment()
    assert not (tmp_path / "homes").exists()


def test_no_link_is_made_where_others_could_change_it(provider, tmp_path):
    links = tmp_path / "temporary" / f"lostconv-{os.getuid()}"
    links.mkdir()
    links.chmod(0o777)
    with pytest.raises(InputError, match="Set LOSTCONV_HOME or TMPDIR"):
        dagster_home(Home(tmp_path / "what?"))
