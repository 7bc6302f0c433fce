"""A setting in which the facts come in any order, and the goal only at the end."""

from collections.abc import Sequence
from random import Random

from lostconv_assets.plugins import ScriptedSetting, Shard, Utterance


class GoalLast(ScriptedSetting):
    name = "goal-last"
    version = 1
    prompts = {"closing": "That is all that I know. {goal}"}
    plays_on = True

    def script(self, shards: Sequence[Shard], random: Random) -> list[Utterance]:
        goal, *facts = shards
        random.shuffle(facts)
        closing = Utterance(self.prompts["closing"].format(goal=goal.text), goal.shard_id)
        return [*(Utterance(fact.text, fact.shard_id) for fact in facts), closing]
