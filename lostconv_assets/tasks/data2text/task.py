"""The data-to-text task."""

from functools import cached_property

from lostconv_assets.records import Instruction, Mark
from lostconv_assets.tasks.bleu import bleu
from lostconv_assets.tasks.data2text.fields import Data2TextFields
from lostconv_assets.tasks.data2text.source import TOTTO, DevSet, example_id, read_dev_set
from lostconv_assets.tasks.scripted import ScriptedTask
from lostconv_assets.tasks.sources import Source


class Data2TextTask(ScriptedTask):
    name = "data2text"
    version = 1
    Fields = Data2TextFields
    answer_description = "one sentence that describes the table"
    benchmarks = (TOTTO,)

    def full_message(self, instruction: Instruction) -> str:
        """All that the shards hold. The plain table is left out, since the highlighted one repeats it."""
        fields = _fields(instruction)
        sections = [self.prompts.render("data2text/full", table=fields.table_highlighted_html.strip())]
        if metadata := "\n".join(f"{key}: {value}" for key, value in fields.known_metadata.items()):
            sections.append(self.prompts.render("data2text/full_metadata", metadata=metadata))
        if examples := (fields.fewshot_descriptions or "").strip():
            sections.append(self.prompts.render("data2text/full_examples", examples=examples))
        return "\n\n".join(sections)

    def score(self, instruction: Instruction, answer: str) -> Mark:
        return Mark(score=bleu(answer, _fields(instruction).references))

    def sources_needed(self, instruction: Instruction) -> list[Source]:
        return [TOTTO] if example_id(instruction) else []

    def source_mismatch(self, instruction: Instruction) -> str | None:
        key = example_id(instruction)
        return self._dev_set.mismatch(key, _fields(instruction)) if key else None

    def is_another_problem(self, instruction: Instruction) -> bool:
        return example_id(instruction) not in self._dev_set.examples

    def reference_answer(self, instruction: Instruction) -> str:
        return _fields(instruction).references[0]

    @cached_property
    def _dev_set(self) -> DevSet:
        return read_dev_set(self.sources)


def _fields(instruction: Instruction) -> Data2TextFields:
    return Data2TextFields.model_validate(instruction.fields)
