"""Signs that a math problem's shards lose a fact or leak the answer, or that the answer is hard to match."""

from collections.abc import Sequence

from lostconv_assets.records import Shard
from lostconv_assets.tasks.math.fields import MathFields
from lostconv_assets.tasks.math.outcome import MARKER
from lostconv_assets.tasks.math.quantities import find_quantities
from lostconv_assets.tasks.math.score import has_value, is_right
from lostconv_assets.tasks.numbers import numbers_stated, numerals, spelled_numerals


def find_doubts(fields: MathFields, shards: Sequence[Shard]) -> list[str]:
    return [*_lost_numbers(fields, shards), *_leaks(fields, shards), *_text_only(fields)]


def _lost_numbers(fields: MathFields, shards: Sequence[Shard]) -> list[str]:
    stated = numbers_stated("\n".join(shard.text for shard in shards))
    used = numbers_stated(" ; ".join(number.text for number in numerals(fields.working)))
    lost = {}
    for number in [*numerals(fields.question), *spelled_numerals(fields.question)]:
        readings = {number.value}
        if fields.question.startswith("%", number.end):
            readings.add(number.value / 100)
        # A 1 is often just "a" or "each". With no working to tell, every other number counts as needed.
        is_needed = number.value != 1 and (readings & used or not fields.working.strip())
        if is_needed and not readings & stated and not numbers_stated(number.text) <= stated:
            lost[number.value] = f"the answer needs the number {number.text}, which appears in no shard"
    return list(lost.values())


def _leaks(fields: MathFields, shards: Sequence[Shard]) -> list[str]:
    def states_the_answer(text: str) -> bool:
        return any(
            not quantity.is_spelled and is_right(quantity.text, fields.final_answer, fields.question)
            for quantity in find_quantities(text)
        )

    is_also_a_given = fields.value in numbers_stated(fields.question) or states_the_answer(fields.question)
    return [
        f"shard {shard.shard_id} gives away the answer, {fields.final_answer}"
        for shard in shards
        if states_the_answer(shard.text) and (not is_also_a_given or MARKER.search(shard.text))
    ]


def _text_only(fields: MathFields) -> list[str]:
    if fields.value is not None or has_value(fields.final_answer):
        return []
    return [f"the answer {fields.final_answer} is compared as text, so another way to write it will fail"]
