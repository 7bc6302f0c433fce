"""The ways in which an instruction can reach the assistant."""

import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from lostconv_assets.records import Shard
from lostconv_assets.runner import recovery
from lostconv_assets.runner.scene import Cue, Scene, Turn
from lostconv_assets.runner.scripts import Script, fixed_history, follow
from lostconv_assets.runner.users import User
from lostconv_assets.tasks.base import Form, Task

MOST_MERGED_SHARDS = 7


@dataclass(frozen=True)
class Setting:
    name: str
    form: Form
    cue: Callable[[Scene, User, Sequence[Turn]], Awaitable[Cue]]
    more_prompts: tuple[str, ...] = ()
    """What it sends besides the task's prompts for its form."""
    continues: str | None = None
    """The setting whose finished conversation it starts from."""
    n_shards: int | None = None
    """Merges the shards into this many."""
    script: Script | None = None
    """Says every message, in place of the user."""
    is_recovery: bool = False

    @property
    def is_multi_turn(self) -> bool:
        return self.form == "sharded"

    def suits(self, task: Task) -> bool:
        """A scripted task's shards are not lines of chat, and their order carries meaning."""
        return not (task.is_scripted and (self.n_shards or self.name == "shuffle-concat"))

    def prompt_texts(self, task: Task) -> dict[str, str]:
        texts = task.prompt_texts(self.form) | task.prompts.starting_with(*self.more_prompts)
        if self.is_recovery:
            texts |= {"version": str(recovery.RECOVERY_VERSION)}
        return texts | task.prompt_texts("concat") if self.continues else texts

    def shards(self, playable: Sequence[Shard]) -> Sequence[Shard]:
        """When merging, the goal stays alone and the others are joined with their neighbours, evenly."""
        if self.n_shards is None or len(playable) <= self.n_shards:
            return playable
        goal, *facts = playable
        n_groups = self.n_shards - 1
        bounds = [len(facts) * group // n_groups for group in range(n_groups + 1)]
        groups = [facts[start:end] for start, end in pairwise(bounds)]
        return [goal, *map(_merged, groups)]


def _merged(shards: Sequence[Shard]) -> Shard:
    fields = {"verbatim": True} if any(shard.is_verbatim for shard in shards) else {}
    return Shard(shard_id=shards[0].shard_id, text="\n".join(shard.text for shard in shards), fields=fields)


async def _full(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    return Cue(user_message=scene.task.full_message(scene.instruction), is_last=True)


async def _concat(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    return Cue(user_message=scene.task.concat_message(scene.instruction, scene.shards), is_last=True)


async def _shuffle_concat(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    goal, *facts = scene.shards
    # Seeded, so that each run has its own order and a resumed one finds its reply in the journal.
    random.Random(scene.caller.conversation_id).shuffle(facts)
    return await _concat(replace(scene, shards=[goal, *facts]), user, turns)


async def _sharded(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    return await user.cue(scene, turns)


async def _snowball(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    cue = await user.cue(scene, turns)
    if not turns:
        return cue
    earlier = "\n".join(f"- {turn.said}" for turn in turns)
    message = scene.task.prompts.render("simulation/snowball", earlier=earlier, message=cue.user_message)
    return replace(cue, user_message=message, new_words=cue.user_message)


async def _recap(scene: Scene, user: User, turns: Sequence[Turn]) -> Cue:
    request = scene.task.concat_message(scene.instruction, scene.shards)
    return Cue(user_message=scene.task.prompts.render("simulation/recap", request=request), is_last=True)


def _recovery(name: str, script: Script, *more_prompts: str) -> Setting:
    return Setting(name, "sharded", partial(follow, script), more_prompts, script=script, is_recovery=True)


FIXED = Setting("fixed", "sharded", partial(follow, fixed_history), script=fixed_history)
"""Not for a launch to name: a task with a fixed history has this one, and no other."""

SETTINGS = {
    setting.name: setting
    for setting in (
        Setting("full", "full", _full),
        Setting("concat", "concat", _concat),
        Setting("shuffle-concat", "concat", _shuffle_concat),
        Setting("sharded", "sharded", _sharded),
        Setting("recap", "sharded", _recap, ("simulation/recap",), continues="sharded"),
        Setting("snowball", "sharded", _snowball, ("simulation/snowball",)),
        *(Setting(f"sharded-{n}", "sharded", _sharded, n_shards=n) for n in range(2, MOST_MERGED_SHARDS + 1)),
        _recovery("shuffled", recovery.shuffled),
        _recovery("constraints-first", recovery.constraints_first),
        _recovery("vague-start", recovery.vague_start, "simulation/vague"),
        _recovery("correction", recovery.correction, "simulation/correction"),
        _recovery("wrong-turn", recovery.wrong_turn),
    )
}
