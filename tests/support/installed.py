"""Registers a plugin as an installer would."""

import sys
import tomllib
from pathlib import Path

import pytest

from lostconv_assets.api import episode

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def install_example(tmp_path, monkeypatch):
    """Installs one of examples/, with each (old, new) replaced in its module and its entry points."""
    names = []

    def install(name, *edits):
        def edited(text):
            for old, new in edits:
                text = text.replace(old, new)
            return text

        project = tomllib.loads(edited((EXAMPLES / name / "pyproject.toml").read_text()))["project"]
        info = tmp_path / "site" / f"{name}-1.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        with (info / "entry_points.txt").open("w") as file:
            for group, entries in project["entry-points"].items():
                print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)
        (info.parent / f"{name}.py").write_text(edited((EXAMPLES / name / f"{name}.py").read_text()))
        monkeypatch.syspath_prepend(info.parent)
        names.append(name)
        forget()

    def forget():
        episode._setting.cache_clear()
        episode._user.cache_clear()
        for name in names:
            sys.modules.pop(name, None)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield install
    forget()
