"""A call that is to be paid for, and whether a reply answers it."""

from dataclasses import dataclass

from lostconv_assets.calls import Call
from lostconv_assets.records import Reply, Request
from lostconv_assets.runner.first_replies import why_no_answer
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.tool_use import has_a_call_as_text

SCORED_ROLES = ("assistant", "remedy")
"""What they say becomes the model's result. The other roles ask again, or have a fallback."""


@dataclass(frozen=True)
class Order:
    """A call, with the model that it goes to."""

    speaker: Speaker
    call: Call
    call_id: str
    takes_tool_calls: bool
    is_repeat: bool = False
    """The journal has a reply to it already, which could not be read."""
    shared_ids: tuple[str, ...] = ()
    """Its ids in the conversations that this one continues, whose replies it shares."""

    @property
    def ids(self) -> tuple[str, ...]:
        return self.call_id, *self.shared_ids

    @property
    def request(self) -> Request:
        return self.speaker.request(self.call.messages, self.call.tools)

    def why_no_answer(self, reply: Reply) -> str | None:
        if reply.tool_calls and (self.takes_tool_calls or self.call.tools):
            return None
        if self._has_a_call_as_text(reply):
            return (
                f"{self.speaker.model.name} wrote a tool call into its text, where it cannot be scored. "
                "Check the server's tool parser."
            )
        # Once its calls are made, a model may have nothing to add.
        if self.call.messages[-1]["role"] == "tool" and reply.finish_reason == "stop" and not reply.unread:
            return None
        return why_no_answer(self.speaker, reply)

    def is_unreadable(self, reply: Reply) -> bool:
        holds_something = reply.unread or reply.tool_calls or self._has_a_call_as_text(reply)
        return bool(self.speaker.role in SCORED_ROLES and holds_something and self.why_no_answer(reply))

    def _has_a_call_as_text(self, reply: Reply) -> bool:
        """One that is cut off is the model's result."""
        tools = self.call.tools
        return bool(tools and reply.finish_reason == "stop" and has_a_call_as_text(reply.text, tools))
