"""The settings: ours, and those of other packages."""

from lostconv_assets.conversation.settings.base import Setting
from lostconv_assets.conversation.settings.built_in import SETTINGS
from lostconv_assets.conversation.settings.plugin import ScriptedSetting, adopt
from lostconv_assets.registry import Registry

RESERVED = (
    *("full", "concat", "shuffle-concat", "sharded", "recap", "snowball", "fixed"),
    *(f"sharded-{n}" for n in range(2, 8)),
    *("shuffled", "constraints-first", "vague-start", "correction", "wrong-turn"),
)


def settings() -> Registry[Setting]:
    return Registry("setting", "settings", ScriptedSetting, SETTINGS, RESERVED, adopt)
