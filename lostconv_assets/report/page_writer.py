"""Writes pages with their exports, and notes which conversations they link to."""

from dataclasses import replace
from pathlib import Path

import jinja2

from lostconv_assets.report.blocks import MOST_ROWS_ON_A_PAGE, Block, Chart, Page, Pair, Table, Terms
from lostconv_assets.report.export_folder import ExportFolder
from lostconv_assets.report.links import conversations_at


class PageWriter:
    def __init__(self, folder: Path, template: jinja2.Template) -> None:
        self._folder, self._template, self._exports = folder, template, ExportFolder(folder)
        self.linked_conversations: list[str] = []

    def write(self, page: Page) -> None:
        explained: set[str] = set()
        sections = [
            replace(section, blocks=[self._prepared(block, explained) for block in section.blocks])
            for section in page.sections
        ]
        html = self._template.render(page=replace(page, sections=sections), file=page.tab or page.file)
        for file in {page.file, page.tab if page.tab and page.is_tab else page.file}:
            (self._folder / file).write_text(html, encoding="utf-8")

    def _prepared(self, block: Block, explained: set[str]) -> Block:
        if isinstance(block, Pair):
            return Pair([self._prepared(each, explained) for each in block.blocks])
        if isinstance(block, Terms):  # a page explains a term once
            new = {term: meaning for term, meaning in block.meanings.items() if term not in explained}
            explained.update(new)
            return Terms(new)
        if isinstance(block, Chart):
            return self._exports.add(block)
        if isinstance(block, Table):
            block = self._exports.add(block)
            links = (cell.link for row in block.cells[:MOST_ROWS_ON_A_PAGE] for cell in row if cell.link)
            self.linked_conversations += [each for link in links for each in conversations_at(link)]
        return block
