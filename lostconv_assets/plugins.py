"""What a plugin imports. No other module of this package is public; see docs/extending.md."""

from lostconv_assets.conversation.remedies.base import Ask, Chat, Remedy
from lostconv_assets.errors import Fault, InputError
from lostconv_assets.records import Instruction, Message, Reading, Reply, Shard
from lostconv_assets.tasks.plain.task import PlainFields, PlainTask

__all__ = [
    "Ask",
    "Chat",
    "Fault",
    "InputError",
    "Instruction",
    "Message",
    "PlainFields",
    "PlainTask",
    "Reading",
    "Remedy",
    "Reply",
    "Shard",
]
