"""The one conversation loop. Live calls, a notebook and a trainer all drive it."""

import json
from collections.abc import Coroutine
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from lostconv_assets.calls import Call, Models, Suspending, with_system_prompt
from lostconv_assets.conversation.context import Context
from lostconv_assets.conversation.remedies.base import Remedy
from lostconv_assets.conversation.remedies.rewrite import rewrite
from lostconv_assets.conversation.settings.base import Setting
from lostconv_assets.conversation.users.base import UserSimulator
from lostconv_assets.dialogue import Halt, Turn, UserTurn
from lostconv_assets.errors import Fault, PromptTooLong, RunStopped
from lostconv_assets.grading.conclusion import NOT_APPLICABLE, conclude
from lostconv_assets.grading.grader import AnyConversation, Grader
from lostconv_assets.records import Reply


@dataclass(frozen=True)
class Scenario:
    """How an instruction reaches the assistant."""

    setting: Setting
    user: UserSimulator
    remedy: Remedy | None = None
    system_prompt: str | None = None
    """The assistant's own, which goes before the task's."""
    plays_on: bool = False
    """A right answer does not end the conversation."""


@dataclass
class Episode(Generic[AnyConversation]):
    """A conversation in play, from its start or from a stored prefix.

    Await `play` with the models that answer its calls, or step it by hand with `next_call`.
    """

    scenario: Scenario
    grader: Grader
    conversation: AnyConversation
    repetition: int = 1
    conversation_id: str = ""
    unanswered: UserTurn | None = None
    """What the user has said, while the assistant's reply is awaited."""
    _suspended: Coroutine[Any, Any, None] | None = field(default=None, init=False)

    async def play(self, models: Models) -> None:
        """Until an answer is right or nothing can follow. A fault or a stop becomes its `halt`."""
        grader, setting = replace(self.grader, models=models), self.scenario.setting
        task, instruction = grader.task, grader.instruction
        shards = setting.shards(task.playable_shards(instruction))
        context = Context(task, instruction, shards, self.repetition, self.conversation_id, models, grader)
        self.conversation = replace(self.conversation, halt=None)
        try:
            halt = await self._converse(context, grader) if setting.applies(context) else Halt(NOT_APPLICABLE)
        except (Fault, RunStopped) as error:
            halt = Halt.of(error)
        self.conversation = replace(self.conversation, halt=halt)

    def next_call(self, reply: Reply | None = None) -> Call | None:
        """The call that it waits for, given the reply to the one before. None once it has ended."""
        self._suspended = self._suspended or self.play(Suspending())
        try:
            awaited = self._suspended.send(reply)
            while not isinstance(awaited, Call):
                awaited = self._suspended.throw(RuntimeError("when stepped, it can await only `ask`"))
        except StopIteration:
            self._suspended = None
            return None
        return awaited

    async def _converse(self, context: Context, grader: Grader) -> Halt | None:
        while True:
            self.conversation = await grader.settle(self.conversation)
            conclusion = conclude(context.task, self.conversation)
            if not conclusion.is_open:
                return conclusion.halt
            said = self.unanswered = self.unanswered or await self._hear_user(context)
            # A setting that plants the reply gives a whole turn.
            turn = said if isinstance(said, Turn) else await self._ask_assistant(context, said)
            self.conversation = replace(self.conversation, turns=(*self.conversation.turns, turn))
            self.unanswered = None

    async def _hear_user(self, context: Context) -> UserTurn:
        scenario = self.scenario
        said = await scenario.setting.next_turn(context, scenario.user, self.conversation.turns)
        return replace(said, plays_on=True) if scenario.plays_on else said

    async def _ask_assistant(self, context: Context, said: UserTurn) -> Turn:
        task, remedy, number = context.task, self.scenario.remedy, len(self.conversation.turns) + 1
        plain = with_system_prompt(
            [*self.conversation.messages, {"role": "user", "content": said.user_message}],
            self.scenario.system_prompt,
            task.system_prompt(context.instruction),
        )
        sent = await rewrite(remedy, plain, context.models, number) if remedy else plain
        reply = await context.models.ask(Call("assistant", sent, number))
        # What only a remedy or a planted mistake makes too long is a result, and sets no instruction aside.
        if (
            reply.finish_reason == "context_overflow"
            and (number == 1 or task.has_fixed_history)
            and not remedy
        ):
            raise PromptTooLong("The first prompt does not fit the model's context.")
        return Turn(
            **vars(said),
            turn=number,
            sent_json=None if sent == plain else json.dumps(sent),
            reply=reply.text_with_tool_calls if task.takes_tool_calls else reply.text,
            thinking=reply.thinking,
            finish_reason=reply.finish_reason,
        )
