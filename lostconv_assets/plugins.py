"""What a plugin imports. Beside it only `lostconv` is public; see docs/plugins.md."""

from lostconv_assets.conversation.plugin_calls import Ask
from lostconv_assets.conversation.remedies.base import Chat, Remedy
from lostconv_assets.conversation.settings.plugin import ScriptedSetting
from lostconv_assets.conversation.users.plugin import Situation, User
from lostconv_assets.errors import Fault, InputError
from lostconv_assets.records import Instruction, Message, Reading, Reply, Shard, Utterance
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
    "ScriptedSetting",
    "Shard",
    "Situation",
    "User",
    "Utterance",
]
