"""The users: ours, and those of other packages."""

from lostconv_assets.conversation.users.base import ScriptedUser, UserSimulator
from lostconv_assets.conversation.users.model import ModelUser
from lostconv_assets.conversation.users.plugin import PluginUser, User
from lostconv_assets.prompts import Prompts
from lostconv_assets.registry import Registry, check_members, check_name

RESERVED = ("scripted", "model", "none")


def users(prompts: Prompts) -> Registry[UserSimulator]:
    built_in = {each.name: each for each in (ScriptedUser(), ModelUser(prompts))}
    return Registry("user", "users", User, built_in, RESERVED, _adopt)


def _adopt(plugin: type[User], name: str) -> UserSimulator:
    user = plugin()
    check_name(name)
    check_members(user, name, "calls_a_turn", waits_in="speak")
    return PluginUser(user)
