"""Follows a walk-through, and holds what is printed against what the page shows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tests.walkthroughs.page import Block, read_blocks, write_outputs
from tests.walkthroughs.programs import as_seen

FOLDER_IN_THE_PAGE = "/home/you/evals"
TIMES = (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", r"check-\d{8}T\d{6}-[0-9a-f]+")


@dataclass
class Reader:
    page: Path
    shell: Callable
    notebook: Callable
    stand_ins: dict[str, str]
    """What takes the place of each address in the page. Outputs are changed back."""
    varying: tuple[str, ...]
    """Patterns for what differs from one run to the next. All else must be as the page has it."""
    printed: str = ""
    """By the last commands or cell."""
    pictures: list[str] = field(default_factory=list)
    outputs: list[tuple[Block, str]] = field(default_factory=list)

    def __post_init__(self):
        self.to_do = [block for block in read_blocks(self.page) if "not run" not in block.notes]
        # Else an edit of the page could send a test to a real address.
        assert [each for each in self.stand_ins if each not in self.page.read_text(encoding="utf-8")] == []

    def follow(self, until: str | None = None):
        """Does each step up to the section with this heading, or to the end."""
        sections = [block.section for block in self.to_do]
        for _ in range(sections.index(until) if until else len(sections)):
            self._do(self.to_do.pop(0))

    def finish(self, rewrite: bool):
        assert self.to_do == []
        stale = [(block, new) for block, new in self.outputs if self._masked(block.text) != self._masked(new)]
        if rewrite:
            write_outputs(self.page, stale)
        else:
            assert "".join(new for _, new in stale) == "".join(block.text for block, _ in stale), (
                f"{self.page.name} shows other output. If the new one is right, test with REWRITE_PAGES=1."
            )

    def _do(self, block: Block):
        text = block.text
        for address, stand_in in self.stand_ins.items():
            text = text.replace(address, stand_in)
        if block.file_name:
            Path(block.file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file_name).write_text(text, encoding="utf-8")
        elif block.language == "sh":
            code, self.printed = self.shell(text)
            print(text, self.printed, sep="")
            assert code == int(block.notes.get("exit", 0)), self.printed
        elif block.language == "python":
            outputs = self.notebook(text)
            self.printed = as_seen(outputs)
            self.pictures += [
                each.data["image/png"] for each in outputs if "image/png" in each.get("data", ())
            ]
            print(text, self.printed, sep="")
        else:
            assert block.language == "text", f"Nothing says what to do with this block:\n{block.text}"
            printed = self.printed.replace(str(Path.cwd()), FOLDER_IN_THE_PAGE)
            for address, stand_in in self.stand_ins.items():
                printed = printed.replace(stand_in, address)
            self.outputs.append((block, block.excerpt(printed)))

    def _masked(self, text: str) -> str:
        # Where a sentence is folded depends on the length of what varies.
        return re.sub("|".join((*TIMES, *self.varying)), "*", " ".join(text.split()))
