"""The two users: a script, and a model that is checked at every turn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from lostconv_assets.conversation.users.audit import audit
from lostconv_assets.hashing import content_hash
from lostconv_assets.json_reply import find_object
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Reply, Request, Shard
from lostconv_assets.runner.scene import Cue, Scene, Turn
from lostconv_assets.runner.speakers import Speaker

MOST_FAULTS_TOLD = 5


class User(Protocol):
    @property
    def user_id(self) -> str: ...

    @property
    def speaker(self) -> Speaker | None: ...

    async def cue(self, scene: Scene, turns: Sequence[Turn]) -> Cue: ...


class ScriptedUser:
    """Reveals the shards in order, word for word."""

    user_id = "scripted"
    speaker = None

    async def cue(self, scene: Scene, turns: Sequence[Turn]) -> Cue:
        return _next_shard(scene, turns)


@dataclass(frozen=True)
class ModelUser:
    """Picks the shard that fits the dialogue best and words it, or reveals none."""

    speaker: Speaker
    prompts: Prompts

    @cached_property
    def user_id(self) -> str:
        return content_hash([self.speaker.speaker_id, self.prompts.starting_with("simulation/user")])

    async def cue(self, scene: Scene, turns: Sequence[Turn]) -> Cue:
        if not turns:
            return _next_shard(scene, turns)
        hidden_ids = ", ".join(str(shard.shard_id) for shard in _hidden_shards(scene, turns))
        request = self._request(scene, turns, hidden_ids)
        reply = await scene.caller.ask(self.speaker, request, len(turns) + 1)
        cue, distortions = _checked(scene, turns, reply)
        if not distortions:
            return cue

        note = self.prompts.render(
            "simulation/user_retry", faults="; ".join(distortions[:MOST_FAULTS_TOLD]), hidden_ids=hidden_ids
        )
        exchange = [{"role": "assistant", "content": reply.text}, {"role": "user", "content": note}]
        request = request.model_copy(update={"messages": [*request.messages, *exchange]})
        reply = await scene.caller.ask(self.speaker, request, len(turns) + 1, try_number=2)
        cue, _ = _checked(scene, turns, reply)
        return replace(cue, user_flags=[*(cue.user_flags or []), "retried"])

    def _request(self, scene: Scene, turns: Sequence[Turn], hidden_ids: str) -> Request:
        shards = [{"shard_id": shard.shard_id, "text": shard.text} for shard in scene.shards]
        dialogue = [{"you": turn.said, "assistant": turn.reply} for turn in turns]
        # What changes comes last, so that each request extends the one before it in a prefix cache.
        content = self.prompts.render(
            "simulation/user_turn",
            shards=_json_lines(shards),
            dialogue=_json_lines(dialogue),
            hidden_ids=hidden_ids,
        )
        return self.speaker.request(
            self.prompts.render("simulation/user"), [{"role": "user", "content": content}]
        )


def _checked(scene: Scene, turns: Sequence[Turn], reply: Reply) -> tuple[Cue, list[str]]:
    """The model's message, or a shard's own words in its place; and how the message was distorted."""

    def replaced(fallback: str, *flags: str, shard: Shard | None = None) -> Cue:
        return replace(_next_shard(scene, turns, shard), user_fallback=fallback, user_flags=list(flags))

    if reply.finish_reason in ("context_overflow", "content_filter"):
        return replaced(reply.finish_reason), []
    said = find_object(reply.text, "shard_id") or {}
    if not said and (reply.finish_reason == "length" or not reply.text.strip()):
        return replaced("cut_off" if reply.finish_reason == "length" else "empty_reply"), []
    message = said.get("message")
    if not isinstance(message, str) or not message.strip():
        return replaced("broken_json"), []
    chosen = str(said["shard_id"]).strip().lower()
    shard = next((shard for shard in scene.shards if str(shard.shard_id) == chosen), None)
    revealed = {turn.shard_id for turn in turns}
    if shard and shard.shard_id in revealed:
        return replaced("repeated_shard", "repeated"), []
    if not shard and chosen not in ("none", "null", "-1"):
        return replaced("unknown_shard"), []
    # One idle turn at most between shards, so every conversation ends.
    if not shard and turns[-1].shard_id is None:
        return replaced("stalled", "idle"), []

    if shard and shard.is_verbatim:
        return _next_shard(scene, turns, shard), []
    findings = audit(message, [shard.shard_id] if shard else [], scene.shards, revealed, turns[-1].reply)
    if findings.distortions:
        return replaced("distorted", "distorted", shard=shard), findings.distortions
    return replace(_cue(scene, turns, message.strip(), shard), user_flags=findings.flags), []


def _json_lines(rows: Sequence[object]) -> str:
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def _hidden_shards(scene: Scene, turns: Sequence[Turn]) -> list[Shard]:
    revealed = {turn.shard_id for turn in turns}
    return [shard for shard in scene.shards if shard.shard_id not in revealed]


def _next_shard(scene: Scene, turns: Sequence[Turn], chosen: Shard | None = None) -> Cue:
    shard = chosen or _hidden_shards(scene, turns)[0]
    return _cue(scene, turns, scene.task.shard_message(scene.instruction, shard), shard)


def _cue(scene: Scene, turns: Sequence[Turn], message: str, shard: Shard | None) -> Cue:
    n_left = len(_hidden_shards(scene, turns)) - (shard is not None)
    shard_id = shard.shard_id if shard else None
    return Cue(user_message=message, shard_id=shard_id, is_last=not n_left, n_shards_left=n_left)
