"""Turns a record in the authors' format into an `Instruction`, so that equal content hashes alike."""

import re
from typing import Any

from lostconv_assets.hashing import content_hash
from lostconv_assets.reading import SURROGATE, Entry
from lostconv_assets.records import Instruction, Shard

RECORD_KEYS = ("task_id", "task", "shards", "provenance")
TEXT_KEYS = ("shard", "shard_text")
SHARD_ID = re.compile(r"-?[0-9]{1,18}")  # fits a 64-bit column


class _Malformed(Exception):
    pass


def parse_instruction(entry: Entry, place: str) -> tuple[Instruction, str | None]:
    """The instruction; or, for a malformed record, a stand-in with no shards and the cause."""
    record = entry.value if isinstance(entry.value, dict) else {}
    instruction_id, task = _name(record.get("task_id")), _name(record.get("task"))
    try:
        if entry.flaw:
            raise _Malformed(entry.flaw)
        if not instruction_id:
            raise _Malformed("`task_id` must be given, as text or a number")
        shards = _shards(record.get("shards"))
    except _Malformed as cause:
        fields = {"unreadable": content_hash(_comparable(entry.value))}
        stand_in = Instruction(
            instruction_id=instruction_id or f"({place})", task=task, shards=(), fields=fields
        )
        return stand_in, str(cause)
    provenance = record.get("provenance") or {}
    return Instruction(
        instruction_id=instruction_id,
        task=task,
        shards=shards,
        fields={key: value for key, value in record.items() if key not in RECORD_KEYS},
        provenance=provenance if isinstance(provenance, dict) else {"note": provenance},
    ), None


def _shards(listed: object) -> tuple[Shard, ...]:
    if not isinstance(listed, list):
        raise _Malformed("`shards` must be given, as a list")
    return tuple(_shard(written, number) for number, written in enumerate(listed, 1))


def _shard(written: object, number: int) -> Shard:
    if isinstance(written, str):
        return Shard(shard_id=number, text=written)
    if not isinstance(written, dict):
        raise _Malformed(f"item {number} of `shards` must be text or an object")
    # A table of mixed records, saved as JSON, has null under the key that a row does not use.
    texts = [written[key] for key in TEXT_KEYS if written.get(key) is not None]
    if not texts or not isinstance(texts[0], str):
        raise _Malformed(f"item {number} of `shards` must have text under `shard` or `shard_text`")
    if texts[0] != texts[-1]:
        raise _Malformed(f"item {number} of `shards` has a `shard` and a different `shard_text`")
    shard_id = _name(written.get("shard_id", number))
    if not SHARD_ID.fullmatch(shard_id):
        raise _Malformed(
            f"item {number} of `shards` must have a whole number of up to 18 digits as `shard_id`"
        )
    fields = {key: value for key, value in written.items() if key not in ("shard_id", *TEXT_KEYS)}
    return Shard(shard_id=int(shard_id), text=texts[0], fields=fields)


def _name(value: object) -> str:
    """7, 7.0 and "7" are one name. Empty if the value cannot be a name."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    return storable(str(value)).strip()


def storable(text: str) -> str:
    return SURROGATE.sub("\ufffd", text)


def _comparable(value: Any) -> object:
    """A flawed record holds values that are not JSON."""
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    return [_comparable(item) for item in value] if isinstance(value, list) else ascii(value)
