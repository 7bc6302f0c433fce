"""The folder of exports: one name for each table and chart, and its files."""

import base64
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from lostconv_assets.report.blocks import Chart, Table
from lostconv_assets.report.exports import FORMATS

Exported = TypeVar("Exported", Table, Chart)


class ExportFolder:
    def __init__(self, report: Path) -> None:
        self._files, self._scripts = report / "exports", report / "downloads"
        self._files.mkdir()
        self._scripts.mkdir()
        self._taken: set[tuple[type, str]] = set()

    def add(self, block: Exported) -> Exported:
        """Writes its files, and returns it under the name that they have. A name in use gets a number."""
        names = chain([block.name], (f"{block.name}-{number}" for number in count(2)))
        name = next(name for name in names if (type(block), name) not in self._taken)
        self._taken.add((type(block), name))
        block = replace(block, name=name)
        if isinstance(block, Chart):
            (path := self._files / f"{name}.svg").write_text(block.svg, encoding="utf-8")
            self._write_script(path)
        else:
            for suffix, (_, write) in FORMATS.items():
                write(block, path := self._files / f"{name}.{suffix}")
                self._write_script(path)
        return block

    def _write_script(self, path: Path) -> None:
        """static/downloads.js says why."""
        content = base64.b64encode(path.read_bytes()).decode()
        script = f'receiveExport("{path.name}", "{content}");\n'
        (self._scripts / f"{path.name}.js").write_text(script, encoding="utf-8")
