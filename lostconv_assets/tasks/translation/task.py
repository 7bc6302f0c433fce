"""The translation task."""

from collections.abc import Sequence

from pydantic import BaseModel

from lostconv_assets.records import Instruction, Mark, Shard
from lostconv_assets.tasks.base import Text
from lostconv_assets.tasks.bleu import bleu
from lostconv_assets.tasks.scripted import ScriptedTask, is_opening


class TranslationFields(BaseModel):
    document_de: Text
    document_en: Text


class TranslationTask(ScriptedTask):
    name = "translation"
    version = 1
    Fields = TranslationFields
    answer_description = "an English translation of the user's German text"

    def full_message(self, instruction: Instruction) -> str:
        return self.prompts.render("translation/full", text=_fields(instruction).document_de.strip())

    def playable_shards(self, instruction: Instruction) -> Sequence[Shard]:
        """Two released instructions end in an empty shard."""
        shards = list(instruction.shards)
        while shards and self.is_empty(shards[-1]):
            shards.pop()
        return tuple(shards)

    def concat_message(self, instruction: Instruction, shards: Sequence[Shard]) -> str:
        # Each part keeps its number when shuffled, since the reference has one order.
        numbers = {shard.shard_id: number for number, shard in enumerate(instruction.shards, 1)}
        parts = (
            self.prompts.render(
                "translation/concat_part", number=str(numbers[shard.shard_id]), text=shard.text.strip()
            )
            for shard in shards
        )
        return self.prompts.render("translation/concat", parts="\n\n".join(parts))

    def shard_message(self, instruction: Instruction, shard: Shard) -> str:
        prompt = "sharded_first" if is_opening(instruction, shard) else "sharded_next"
        return self.prompts.render(f"translation/{prompt}", text=shard.text.strip())

    def score(self, instruction: Instruction, answer: str) -> Mark:
        return Mark(score=bleu(answer, [_fields(instruction).document_en]))

    def reference_answer(self, instruction: Instruction) -> str:
        return _fields(instruction).document_en

    def doubts(self, instruction: Instruction) -> list[str]:
        sharded = [word for shard in instruction.shards for word in shard.text.split()]
        if sharded != _fields(instruction).document_de.split():
            return ["its shards, joined in order, are not `document_de`"]
        return []


def _fields(instruction: Instruction) -> TranslationFields:
    return TranslationFields.model_validate(instruction.fields)
