"""Each test follows one page of the manual, in an empty folder, with the installed command.

    uv run pytest -m slow tests/walkthroughs                    # hold the pages against the product
    REWRITE_PAGES=1 uv run pytest -m slow tests/walkthroughs    # write what is printed into the pages

WALKTHROUGH_PYTHON names the Python of another installation to follow them with, such as a wheel's.
It needs ipykernel. page.py says how a page is read.
"""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.walkthroughs.programs import notebook, shell
from tests.walkthroughs.reader import Reader

DOCS = Path(__file__).parents[2] / "docs"
WITHOUT_THE_CHECKSUM = """
from lostconv_assets import downloads

checked = downloads._mismatch
downloads._mismatch = lambda pin, path: None if pin.path.startswith("released/") else checked(pin, path)
"""


@pytest.fixture
def reading(tmp_path, monkeypatch):
    """Opens a page for a `Reader`. Its outputs are compared, or written, at the end of the `with` block."""

    @contextmanager
    def read(name, stand_ins=None, varying=()):
        python = Path(os.environ.get("WALKTHROUGH_PYTHON", sys.executable))
        (tmp_path / "evals").mkdir()
        monkeypatch.chdir(tmp_path / "evals")
        monkeypatch.delenv("LOSTCONV_HOME")
        environment = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
        with shell(environment, tmp_path) as commands, notebook(python, environment, tmp_path) as cells:
            reader = Reader(DOCS / name, commands, cells, stand_ins or {}, varying)
            yield reader
        reader.finish(rewrite=os.environ.get("REWRITE_PAGES") == "1")

    return read


@pytest.fixture
def released(shared_data, tmp_path, monkeypatch):
    """The released records of `math` and `actions`, put where `--instructions released` finds them.

    Both tasks are whole. The public data lacks parts of the others, so the file's checksum is waived.
    """
    files = [shared_data / "sharded" / f"{task}.json" for task in ("math", "actions")]
    records = [record for path in files for record in json.loads(path.read_text(encoding="utf-8"))]
    sources = tmp_path / "sources"
    (sources / "released").mkdir(parents=True)
    (sources / "released/sharded_instructions_600.json").write_text(json.dumps(records))
    for benchmark in ("gsm8k", "bfcl"):
        (sources / benchmark).symlink_to(shared_data / "sources" / benchmark)
    (sources / "sitecustomize.py").write_text(WITHOUT_THE_CHECKSUM)
    monkeypatch.setenv("LOSTCONV_SOURCES", str(sources))
    monkeypatch.setenv("PYTHONPATH", str(sources), prepend=os.pathsep)
    return records
