"""A remedy as a run applies it: with the model that it asks, through the journal."""

from dataclasses import dataclass
from functools import cached_property

from lostconv_assets.conversation.remedies.base import Chat, Remedy
from lostconv_assets.errors import Fault, LostconvError
from lostconv_assets.hashing import identity_hash
from lostconv_assets.llm.keys import scrub
from lostconv_assets.records import Message
from lostconv_assets.runner.calls import Caller
from lostconv_assets.runner.speakers import Speaker


@dataclass(frozen=True)
class AppliedRemedy:
    remedy: Remedy
    speaker: Speaker | None
    """None for a remedy that asks no model."""

    @property
    def name(self) -> str:
        return self.remedy.name

    @cached_property
    def remedy_id(self) -> str:
        return identity_hash(
            {
                "name": self.name,
                "version": self.remedy.version,
                "prompts": dict(self.remedy.prompts),
                "first_turn": self.remedy.first_turn,
                "speaker": self.speaker.speaker_id if self.speaker else None,
            }
        )

    async def rewrite(self, messages: list[Message], caller: Caller, turn: int) -> list[Message]:
        """A request's messages, as the remedy would have them."""
        if turn < self.remedy.first_turn:
            return messages

        async def ask(system_prompt: str, message: str) -> str:
            if self.speaker is None:
                raise Fault(f"The remedy {self.name} asks a model, but its calls_a_turn is 0.")
            request = self.speaker.request(system_prompt, [{"role": "user", "content": message}])
            try:
                return (await caller.ask(self.speaker, request, turn)).text
            except LostconvError as error:
                halts.append(error)
                raise

        halts: list[LostconvError] = []
        system_prompt = messages[0]["content"] if messages[0]["role"] == "system" else ""
        dialogue = [message.copy() for message in messages if message["role"] != "system"]
        try:
            rewritten = _messages(await self.remedy.prepare(Chat(system_prompt, dialogue), ask))
        except Fault as error:
            halts.append(error)
        except (Exception, SystemExit) as error:  # a plugin's bug must not end a paid run, nor be scored
            halts.append(Fault(f"The remedy {self.name} failed: {scrub(repr(error))}"))
        # Also where the remedy caught it, or an outage or a spent budget would pass for the remedy's result.
        if halts:
            raise halts[0]
        return rewritten


def _messages(chat: object) -> list[Message]:
    if not isinstance(chat, Chat) or not isinstance(chat.system_prompt, str):
        raise TypeError("prepare must return a Chat")
    messages: list[Message] = [{"role": each["role"], "content": each["content"]} for each in chat.messages]
    if not all(
        each["role"] in ("user", "assistant") and isinstance(each["content"], str) for each in messages
    ):
        raise TypeError("each message must be text, from the user or the assistant")
    if not messages or messages[-1]["role"] != "user":
        raise ValueError("the messages must end with one from the user")
    return [{"role": "system", "content": chat.system_prompt}, *messages] if chat.system_prompt else messages
